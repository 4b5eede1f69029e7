# Homeologs of two Tragopogon allotetraploids (Tm, Tms), with their diploid parents, as sam-compare tables.
# Boatwright et al. 2018, Genetics 210:883; files from github.com/BBarbazukLab/papers.
# The sheet names the two subgenomes as mother and father. Each Tdu plant was counted against both references.
counts: "../../../shared/data/boatwright2018-tragopogon-pg/{file}"
alleles: {A: Tdu, B: "{reference_b}"}
samples: boatwright.samples.tsv
strains: [Tdu, Tpo, Tpr]
split_by: polyploid
