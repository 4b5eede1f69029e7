"""What the workers that run the tests share."""

import gc
import os
from tempfile import TemporaryDirectory

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # every core has a worker, and idle threads would spin


def pytest_configure(config):
    """A folder for `finished_run`, whose awkward name the workers inherit."""
    if not hasattr(config, "workerinput"):
        folder = TemporaryDirectory(prefix="trecase {test} ")
        config.add_cleanup(folder.cleanup)
        os.environ["TRECASE_TEST_FOLDER"] = folder.name


def pytest_collection_finish():
    """The modules are no garbage, and need not be searched for it again and again."""
    gc.freeze()
