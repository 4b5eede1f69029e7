"""The colours of figures, pages and tracks. Okabe and Ito's, which suit colour-blind readers."""

MATERNAL, PATERNAL = "#D55E00", "#0072B2"
#: Maternal in the counts, but not counted as imprinted.
UNCONFIRMED = "#8C6D31"
STRAIN_A, STRAIN_B = "#E69F00", "#009E73"
PARENTS, STRAINS = (MATERNAL, PATERNAL), (STRAIN_A, STRAIN_B)
#: For whatever stands out and is neither a parent nor a strain.
ACCENT, SKY = "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#222222", "#777777", "#C8C8C8"
#: For an excluded sample.
ALERT = "#A50F15"
