"""Summaries of the results for people to read, and the files that they are exported to."""
