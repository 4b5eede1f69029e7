import pytest

from run.support import write_notebook
from trecase.run.kernel import Kernel


@pytest.fixture(scope="session")
def execute(tmp_path_factory):
    """Runs a notebook in the folder of `target`, as `execute_notebook` does, but in one kernel that imports once."""
    home = tmp_path_factory.mktemp("kernel")

    def execute(source, target):
        target.parent.mkdir(exist_ok=True)
        move = write_notebook(home / "move.ipynb", f"import os; os.chdir({str(target.parent)!r})")
        kernel.execute(move, move, {})
        return kernel.execute(source, target, {})

    with Kernel(home, preload=True) as kernel:
        yield execute
