"""Read pairs per gene and allele, from BAM, CRAM or SAM files in one pass.

`alignments` gives BAM records, `walk` reduces each to its genes and SNPs, `pairs` joins the mates, and `tally`
drives them over a file. A tally does not depend on the strandedness or on which SNPs are believed, so `cache` can
keep it whatever the other samples show. `false_snps` judges the SNPs over all samples.
"""
