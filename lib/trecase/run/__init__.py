"""Running notebooks with papermill, into a folder that is replaced only by a finished run."""
