# Four Drosophila genes in mated and virgin females of one test cross, as BayesASE's wide tables.
# Miller et al. 2021, G3 11:jkab096; the example of github.com/McIntyre-Lab/BayesASE.
# The files do not name the mother. The strains of g1 and g2 are those of the example's design file.
counts: "../../../shared/data/bayesase-drosophila/bayesian_input_{condition}.csv"
alleles: {g1: W1118, g2: W55}
samples: bayesase.samples.tsv
strains: [W1118, W55]
split_by: condition
