"""What the records and results say, in a sentence each, for the notebooks and the front page."""
