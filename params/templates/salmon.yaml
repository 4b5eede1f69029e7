# salmon on a diploid transcriptome. Index with --keepDuplicates, and quantify with --hardFilter --dumpEq:
# the allele counts are read from aux_info/, because those in quant.sf are estimates.
counts: "salmon/{sample}/quant.sf"

# sample  mother  father  sex
# BxC_1   B6      CAST    F
# CxB_1   CAST    B6      F
samples: samples.tsv

# Gives each transcript's gene, and each gene's chromosome.
genes: genes.gtf

# The endings of the transcripts' names, as in ENSMUST00000000001_L.
alleles:
  L: B6
  R: CAST

strains: [B6, CAST]
