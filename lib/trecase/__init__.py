"""Imprinted genes and strain effects from allele-specific RNA-seq."""
