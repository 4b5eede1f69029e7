"""The offline HTML pages of a run."""
