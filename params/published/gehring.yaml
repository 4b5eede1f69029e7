# Arabidopsis endosperm, Col x Ler and Ler x Col (2 + 3): maternal and paternal reads, without totals.
# Reads of Gehring et al., counted by Wyder et al. 2019, Sci Rep 9:1320; github.com/swyder/Reanalysis_plant_imprinting.
# The columns are sequencing runs, and some may be lanes of one library.
# The mothers are inferred from the order of the columns, in which the Col allele comes first.
counts: ../../../shared/data/wyder2017-plant-endosperm/RawCounts_Gehring.csv
samples: gehring.samples.tsv
strains: [Col, Ler]
maternal_copies: 2
