"""The tests run on several cores at once, where OpenBLAS's idle threads would only spin."""

import gc
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    """The modules are no garbage, and need not be searched for it again and again."""
    gc.freeze()
