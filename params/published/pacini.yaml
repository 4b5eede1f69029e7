# Female B6/CAST mouse ES cells during X inactivation: three lines on days 0 to 4, in triplicate.
# Pacini et al. 2021, Nat Commun 12:3638, GEO GSE151009; files from github.com/EddaSchulz/Pacini_paper.
# The files do not name the mother. With B6 in that place, `tau` is the share of cells whose B6 X is active.
counts:
  total: "../../../shared/data/pacini2021-mouse-xci/GSE151009_{series}_CountMatrix.txt.gz"
  B6: "../../../shared/data/pacini2021-mouse-xci/GSE151009_{series}_B6_CountMatrix.txt.gz"
  CAST: "../../../shared/data/pacini2021-mouse-xci/GSE151009_{series}_Cast_CountMatrix.txt.gz"
samples: pacini.samples.tsv
genes: ../../../shared/data/pacini2021-mouse-xci/Gene_Features.txt.gz
strains: [B6, CAST]
split_by: line_day
