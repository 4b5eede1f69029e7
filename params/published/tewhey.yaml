# An allelic reporter assay with its plasmid pool as the DNA control (5 + 5).
# Tewhey et al. 2016, Cell 165:1519, GEO GSE75661; the example of github.com/hansenlab/mpra, saved as TSV.
# There is no cross, so the sheet names the two alleles as mother and father.
counts: "../../../shared/data/tewhey2016-mpra-dna/mpraSetAllelicExample_{assay}.tsv"
columns:
  A: "allele_A_{replicate}"
  B: "allele_B_{replicate}"
samples: tewhey.samples.tsv
strains: [A, B]
