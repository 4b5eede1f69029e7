"""What the workers that run the tests share."""

import compileall
import gc
import os
import sys
from tempfile import TemporaryDirectory

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # every core has a worker, and idle threads would spin
# As in `trecase.cli.main`: fewer searches for garbage, and jsonschema without a parser that takes a second to load.
gc.set_threshold(100_000)
sys.modules.setdefault("rfc3987_syntax", None)


def pytest_configure(config):
    """A folder for `finished_run`, whose awkward name the workers inherit, and bytecode for the commands' processes."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(config.rootpath / "lib", quiet=2)
        folder = TemporaryDirectory(prefix="trecase {test} ")
        config.add_cleanup(folder.cleanup)
        os.environ["TRECASE_TEST_FOLDER"] = folder.name


def pytest_collection_modifyitems(items):
    """The files with slow tests go first, so that the workers finish together."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def pytest_collection_finish():
    """The modules are no garbage, and need not be searched for it again and again."""
    gc.freeze()
