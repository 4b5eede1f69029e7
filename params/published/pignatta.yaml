# Arabidopsis endosperm, Col x Ler and Ler x Col (3 + 3): maternal and paternal reads, without totals.
# Reads of Pignatta et al., counted by Wyder et al. 2019, Sci Rep 9:1320; github.com/swyder/Reanalysis_plant_imprinting.
counts: ../../../shared/data/wyder2017-plant-endosperm/RawCounts_Pignatta_Ler_Col.csv
samples: pignatta.samples.tsv
strains: [Col, Ler]
maternal_copies: 2
