# Maize endosperm, B73 x Mo17 and Mo17 x B73 (1 + 1): maternal and paternal reads, without totals.
# Reads of Xin et al., counted by Wyder et al. 2019, Sci Rep 9:1320; github.com/swyder/Reanalysis_plant_imprinting.
# The mothers are inferred from the order of the columns, in which the B73 allele comes first.
counts: ../../../shared/data/wyder2017-plant-endosperm/RawCounts_Xin_10DAP.csv
samples: xin.samples.tsv
strains: [B73, Mo17]
maternal_copies: 2
