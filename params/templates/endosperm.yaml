# Triploid endosperm of a reciprocal cross: two maternal copies and one paternal.

# One row per gene, with the columns mat_SAMPLE and pat_SAMPLE. Totals are optional.
counts: counts.tsv

# sample  mother  father
# CxL_1   Col     Ler
# LxC_1   Ler     Col
samples: samples.tsv

strains: [Col, Ler]
maternal_copies: 2

# Seed coat in a sample looks like maternal imprinting. Give its expression: gene, expression.
# maternal_tissue: seed_coat.tsv
