"""What notebooks share: `Page` shows sentences, tables and figures, and `Step` adds the run's data."""

from trecase.notebook.page import Page
from trecase.notebook.step import Step

__all__ = ["Page", "Step"]
