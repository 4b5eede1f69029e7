# A simulated reciprocal cross of two mouse strains; ../data/README.md says what was planted in it.
# Run it with:  trecase run params/example.yaml
# Paths are relative to this file.

# One row per gene and sample: all its reads (total), and those assigned to each strain.
counts: ../data/counts.tsv

# One row per sample: its mother's and father's strain, its sex, and whether it is RNA or DNA.
samples: ../data/samples.tsv

# Each gene's chromosome, position and GC content. Without it, every gene is taken as autosomal.
genes: ../data/genes.tsv

# [A, B]. Strain effects are B over A.
strains: [CAST, WSB]

# Genes known to be imprinted, with the parent whose allele is expressed, to compare the calls with.
known_imprinted: ../data/known_imprinted.tsv
