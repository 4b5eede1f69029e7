"""Reproductions of the source papers, and planning of new studies."""
