"""Files to `Experiment`."""
