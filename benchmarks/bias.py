"""Speed and error rates of the mapping-bias analyses.

    python benchmarks/bias.py models|reads|calls|priors|tewhey

Times are CPU seconds of one thread. `models` compiles into an empty cache, so that it times that too.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import trecase


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def models() -> None:
    with TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        from trecase.likelihood.quadrature import PRIORS, negative_binomial, pg_fixed, pg_random

        priors = PRIORS["paper"]
        print(f"compiling fixed q: {timed(pg_fixed, 5, 3, 3, 0.5, priors):.1f} s")
        print(f"compiling the DNA models: {timed(negative_binomial, 5, 3, 4, 4):.1f} s")
    rng, genes = np.random.default_rng(0), 10_000
    for median in (260, 1e6):
        y, x, *dna = 1 + rng.poisson(1.5 * median * rng.lognormal(0, 1.2, genes), (4, genes))
        for function, arguments in [
            (pg_fixed, (y, x, 3, 0.5, priors)),
            (pg_random, (y, x, 3, *dna, priors)),
            (negative_binomial, (y, x, *dna)),
        ]:
            seconds = np.median([timed(function, *arguments) for _ in range(3)])
            print(f"{function.__name__}, median depth {median:g}: {seconds / genes * 1e6:.0f} µs per gene")


def reads() -> None:
    from trecase.mapping import simulate_bias
    from trecase.mapping.parents import Parents
    from trecase.studies.leon_novelo import pair_with_duplications

    with TemporaryDirectory() as folder:
        files = Parents(*pair_with_duplications(20_000, length=1500, duplicated=0.1), 100).write_fasta(Path(folder))
        seconds = timed(simulate_bias, *files, threads=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"30 Mb per parent, 100 bp reads, a tenth of genes partly duplicated: {seconds:.0f} s, {peak:.2f} GB")


def calls() -> None:
    from trecase.studies.leon_novelo import draw_study, planted_duplications

    for seed in range(3):
        rng, genes = np.random.default_rng(seed), 20_000
        theta = rng.choice([0.25, 0.5, 0.75], genes, p=[0.1, 0.8, 0.1])
        bias, rho = rng.uniform(0.35, 0.65, genes), rng.lognormal(-4.5, 1, genes).clip(max=0.9)
        table = trecase.imbalance(draw_study(genes, bias=bias, theta=theta, rho=rho, dna_depth=1, seed=seed))
        called = (table.filter(regex="(^|_)p$") < 0.05).assign(default_at_fdr=table["fdr"] < 0.05)
        rates = 100 * called.groupby(np.where(theta == 0.5, "balanced", "threefold")).mean()
        print(f"seed {seed}, percent called\n{rates.round(1).to_string()}")
    table = planted_duplications(1000)
    print(table.groupby("copy_in")["bias"].agg(["count", "min", "max"]))
    print("percent of balanced genes called", (100 * (table.filter(regex="_p$") < 0.05).mean()).to_dict())


def priors() -> None:
    from trecase.likelihood.quadrature import PRIORS, pg_fixed

    rng, genes = np.random.default_rng(0), 100_000
    depth = 3 * 260 * rng.lognormal(0, 1.2, genes)
    for name, values in PRIORS.items():
        null, twofold = (
            pg_fixed(rng.poisson(depth * theta), rng.poisson(depth * (1 - theta)), 3, 0.5, values)
            for theta in (0.5, 2 / 3)
        )
        print(
            f"{name}: balanced genes called paternal {np.mean(null.low > 0.5):.1%}, "
            f"maternal {np.mean(null.high < 0.5):.1%}; "
            f"intervals that cover 2/3: {np.mean((twofold.low < 2 / 3) & (twofold.high > 2 / 3)):.0%}; "
            f"theta for 45 reads to 0: {pg_fixed(45, 0, 3, 0.5, values).mean:.2f}"
        )


def tewhey() -> None:
    """Each choice of two DNA replicates as the controls of the other three."""
    experiment = trecase.load(Path(__file__).parents[1] / "params/published/tewhey.yaml")
    dna = experiment.select(samples=~experiment.rna)
    for controls in combinations(range(5), 2):
        assay = np.where(np.isin(range(5), controls), "dna", "rna")
        table = trecase.imbalance(replace(dna, samples=dna.samples.assign(assay=assay)))
        print(controls, table["p"].count(), (table.filter(regex="fdr$") < 0.05).sum().to_dict())


if __name__ == "__main__":
    {part.__name__: part for part in (models, reads, calls, priors, tewhey)}[sys.argv[1]]()
