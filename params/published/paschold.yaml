# Maize primary root: B73, Mo17 and both hybrids (4 x 4), on two flow cells.
# Paschold et al. 2012, Genome Res 22:2445; the table of github.com/jarad/Paschold2012, saved as TSV.
# The source does not name the mothers. By the maize convention the mother is written first.
counts: ../../../shared/data/paschold2012-maize-root/Paschold2012.tsv.gz
columns:
  sample: "{genotype}_{replicate}"
samples: paschold.samples.tsv
strains: [B73, Mo17]
covariates: [flow_cell]
