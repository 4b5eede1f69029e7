# Mouse blastocysts, B6 x CAST and CAST x B6 (3 + 5). The totals and the alleles are in two wide tables.
# Santini et al. 2021, Nat Commun 12:3804, GEO GSE152106; files from github.com/cancerbits/santini2021_imprints.
counts:
  - ../../../shared/data/santini2021-mouse-blastocyst/rnaseq_300320.csv.gz
  - ../../../shared/data/santini2021-mouse-blastocyst/d_disjointexons_counts.csv
columns:
  maternal: "{direction}.{replicate}.{mother}.maternal.reads"
  paternal: "{direction}.{replicate}.{father}.paternal.reads"
  total: "{mother}_x_{father}_1xE3_5_bla_{replicate}"
samples: santini.samples.tsv
genes: ../../../shared/data/santini2021-mouse-blastocyst/anno_bigger100_nonoverlap.bed.gz
strains: [B6, CAST]
# Andergassen et al. 2017, eLife 6:e25125, as tabulated by Gigante et al. 2019, doi:10.1093/nar/gkz107.
known_imprinted: ../../../shared/data/mouse-annotation/known_imprinted_genes.andergassen.tsv
