# F1s of one cross direction, in several tissues or time points: allelic imbalance and X-inactivation skew.
# Without the reciprocal cross, an effect of the strain cannot be told from one of the parent.

# Three matrices of genes by samples.
counts:
  total: total.tsv
  B6: b6.tsv
  CAST: cast.tsv

# sample   mother  father  sex  tissue
# liver_1  B6      CAST    F    liver
# brain_1  B6      CAST    F    brain
samples: samples.tsv

genes: genes.tsv
strains: [B6, CAST]
split_by: tissue

# CAST's share of the reads when both alleles are present equally: gene, bias.
# bias: bias.tsv
