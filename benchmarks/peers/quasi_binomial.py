"""Times edgepython's quasi-binomial tests of parent and strain, once warm. Usage: quasi_binomial.py FOLDER"""

import sys
import time
from pathlib import Path

import edgepython
import numpy as np

folder = Path(sys.argv[1])
paternal, reads, toward_b = (np.loadtxt(folder / name) for name in ("paternal", "reads", "toward_b"))
design = np.column_stack([np.ones(len(toward_b)), toward_b])
for _ in range(2):
    started = time.process_time()
    fit = edgepython.bin_ql_fit(paternal, reads - paternal, design=design)
    for coefficient in (0, 1):
        edgepython.bin_ql_ftest(fit, coef=coefficient)
    (folder / "seconds").write_text(str(time.process_time() - started))
