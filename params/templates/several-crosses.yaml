# Several pairs of strains, such as one tester crossed to many lines. Each pair is analysed apart.

# One row per gene and sample: gene, sample, total, maternal, paternal.
counts: counts.tsv

# sample  mother  father  pair
# BC_1    B6      CAST    B6-CAST
# CB_1    CAST    B6      B6-CAST
# BP_1    B6      PWK     B6-PWK
# PB_1    PWK     B6      B6-PWK
samples: samples.tsv

genes: genes.tsv
split_by: pair

# In each pair, the strain listed first is A. Strain effects are B over A.
strains: [B6, CAST, PWK]
