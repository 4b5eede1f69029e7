# RNA with DNA controls, which measure each gene's allelic bias: an F1, a reporter assay or a polyploid.

# One row per gene and sample: gene, sample, ref, alt.
counts: counts.tsv

# Where there is no cross, the two alleles stand as mother and father.
# sample  mother  father  assay
# rna_1   ref     alt     rna
# dna_1   ref     alt     dna
samples: samples.tsv

strains: [ref, alt]
