"""Files to `Experiment`."""

from trecase.readers.loading import load

__all__ = ["load"]
