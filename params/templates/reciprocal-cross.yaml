# Two strains crossed both ways, with or without the inbreds: imprinting and strain effects.
# Paths are relative to this file. docs/input.md describes every layout and tool.

# One row per gene and sample: gene, sample, total, and a column for each strain.
counts: counts.tsv

# sample   mother  father  sex  batch
# BxC_1    B6      CAST    F    1
# CxB_1    CAST    B6      M    1
# B6_1     B6      B6      F    2       an inbred; with both inbreds, cis and trans effects are told apart
samples: samples.tsv

# A GTF, a BED, or a table with gene and chrom. Without it, chrX is taken for an autosome.
genes: genes.tsv

# Strain effects are the second over the first.
strains: [B6, CAST]

# covariates: [batch]             # columns of the sheet to adjust the totals for
# split_by: tissue                # a column of the sheet whose levels are analysed apart
# known_imprinted: imprinted.txt  # genes to compare the calls with
