# featureCounts of SNPsplit's BAM files: SAMPLE.genome1.bam, SAMPLE.genome2.bam and SAMPLE.unassigned.bam.
counts: featurecounts.txt

# sample  mother  father  sex
# BxC_1   B6      CAST    F
# CxB_1   CAST    B6      F
samples: samples.tsv

# genome1 is the reference strain in both crosses; in a dual hybrid it is the one given as --strain.
alleles:
  genome1: B6
  genome2: CAST

strains: [B6, CAST]
