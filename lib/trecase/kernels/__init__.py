"""Compiled numerics. Arrays in, arrays out: nothing here knows of genes, files or sexes."""
