"""Tables 1 to 3 of Zou et al. 2014, Genetics 197: 389-399."""

from itertools import product

import pandas as pd

#: The rows of Tables 1 and 2, as (b0, b1), and of Table 3.
EFFECTS = tuple(product((0.0, 0.5, 1.0), repeat=2))
ALPHAS = (5e-2, 1e-2, 1e-3, 1e-4, 1e-5)

_COLUMNS = pd.MultiIndex.from_product([("TReC", "TReCASE", "Simple"), ("strain", "parent")], names=["method", "test"])
_POWER = {
    "model": [
        (0.052, 0.051, 0.052, 0.046, 0.048, 0.047),
        (0.055, 0.051, 0.053, 0.310, 0.053, 0.170),
        (0.051, 0.049, 0.049, 0.841, 0.049, 0.525),
        (0.106, 0.049, 0.288, 0.050, 0.201, 0.103),
        (0.106, 0.058, 0.289, 0.318, 0.199, 0.297),
        (0.105, 0.068, 0.293, 0.854, 0.201, 0.691),
        (0.321, 0.051, 0.866, 0.054, 0.589, 0.210),
        (0.331, 0.062, 0.878, 0.337, 0.591, 0.458),
        (0.313, 0.117, 0.882, 0.879, 0.584, 0.821),
    ],
    "library": [
        (0.061, 0.049, 0.054, 0.053, 0.164, 0.162),
        (0.055, 0.046, 0.052, 0.233, 0.147, 0.245),
        (0.060, 0.052, 0.049, 0.695, 0.154, 0.457),
        (0.110, 0.049, 0.226, 0.054, 0.258, 0.186),
        (0.106, 0.056, 0.226, 0.252, 0.230, 0.268),
        (0.120, 0.067, 0.204, 0.689, 0.201, 0.436),
        (0.318, 0.049, 0.766, 0.055, 0.483, 0.254),
        (0.327, 0.079, 0.753, 0.248, 0.452, 0.343),
        (0.326, 0.103, 0.756, 0.708, 0.411, 0.530),
    ],
}
_ERROR_RATES = {
    "model": [
        (4.95e-2, 5.06e-2, 4.94e-2, 5.07e-2, 4.99e-2, 4.89e-2),
        (9.74e-3, 1.01e-2, 9.74e-3, 1.01e-2, 1.01e-2, 9.55e-3),
        (8.88e-4, 9.76e-4, 8.92e-4, 1.02e-3, 9.88e-4, 9.40e-4),
        (7.90e-5, 9.40e-5, 8.25e-5, 9.75e-5, 1.02e-4, 8.25e-5),
        (5.50e-6, 5.50e-6, 9.00e-6, 7.50e-6, 1.40e-5, 8.50e-6),
    ],
    "library": [
        (5.23e-2, 4.93e-2, 5.10e-2, 5.24e-2, 1.60e-1, 1.53e-1),
        (1.10e-2, 1.09e-2, 1.00e-2, 1.13e-2, 1.01e-1, 9.41e-2),
        (1.21e-3, 1.44e-3, 1.02e-3, 1.30e-3, 6.10e-2, 5.78e-2),
        (1.20e-4, 8.81e-5, 8.92e-5, 2.27e-4, 4.17e-2, 3.87e-2),
        (6.21e-6, 3.66e-6, 7.31e-6, 4.57e-5, 2.97e-2, 2.80e-2),
    ],
}


def published(generator: str) -> pd.DataFrame:
    """The paper's rates, a row per `b0`, `b1`, `alpha`, `method` and `test`.

    `generator` is `model` or, for the Flux Simulator, `library`. `table` is `power` or `error`.
    """
    cells = {
        "power": ([(*effects, ALPHAS[0]) for effects in EFFECTS], _POWER),
        "error": ([(0.0, 0.0, alpha) for alpha in ALPHAS], _ERROR_RATES),
    }
    tables = {
        name: pd.DataFrame(rates[generator], pd.MultiIndex.from_tuples(rows, names=["b0", "b1", "alpha"]), _COLUMNS)
        for name, (rows, rates) in cells.items()
    }
    return pd.concat(tables, names=["table"]).melt(value_name="paper", ignore_index=False).reset_index()
