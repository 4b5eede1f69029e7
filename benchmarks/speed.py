"""Time and memory through the library, the command and the notebooks, beside the peers that are installed.

Run it on an idle machine. Each figure is the best of a few runs on freshly simulated counts.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil

import peers
import trecase
from trecase import Experiment
from trecase.models.paper.method import Paper, groups
from trecase.models.paper.ratios import likelihood_ratios
from trecase.samples.study import study_of
from trecase.simulation import (
    draw_counts,
    draw_tissues,
    realistic_genome,
    sample_sheet,
    tissue_effects,
    write_experiment,
)

SEED = 2027
ROOT = Path(__file__).resolve().parents[1]
_STAGE = re.compile(r"^ *[\d.]+ s  (?:\[\S+\] )?(\w+)", re.MULTILINE)
PAPER = {"method": "paper", "calibration": "none"}


def simulate(genes: int, samples: int, *, x: int = 0, levels: int = 1, depth: int = 1, **settings: Any) -> Experiment:
    """Up to 12 samples are F1 females. Larger studies have the proportions of Zou et al.'s 40 mice."""
    if samples <= 12:
        sheet = sample_sheet(samples // 2, samples // 2, seed=SEED)
    else:
        f1, females = samples * 3 // 20, samples * 3 // 20
        inbreds = (females, samples // 2 - 2 * f1 - females)
        sheet = sample_sheet(f1, f1, inbreds=inbreds, sexes="FM", skew=0.65, seed=SEED)
    genome = realistic_genome(genes, x=x, seed=SEED).eval(f"mean = mean * {depth}")
    if levels > 1:
        return draw_tissues(genome, sheet, tissue_effects(len(genome), levels, seed=SEED), seed=SEED, **settings)
    return draw_counts(genome, sheet, seed=SEED, **settings)


def best(work: Callable[[], object], runs: int = 3) -> float:
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def paper() -> None:
    for x, alleles in ((False, True), (True, True), (False, False), (True, False)):
        experiment = simulate(0 if x else 10_000, 40, x=10_000 * x, **PAPER, threads=1, min_total=0)
        sizes, tau = experiment.total.sum(axis=0), trecase.check(experiment)["tau"]
        experiment = replace(experiment, samples=experiment.samples.assign(library_size=sizes, tau=tau))
        if not alleles:
            experiment = replace(experiment, a=experiment.a * np.nan, b=experiment.b * np.nan)
        study = study_of(experiment)
        genes, group = next(groups(study, Paper().eligible(study)))
        arguments = group.model, group.counts, group.dna_rho, group.model.nulls
        fits = best(lambda arguments=arguments: likelihood_ratios(*arguments)) / len(genes)
        whole = best(lambda experiment=experiment: trecase.fit(experiment)) / len(experiment.genes)
        line = f"{'chrX' if x else 'autosome'}, {'TReCASE' if alleles else 'totals only'}: "
        line += f"{1 + len(group.model.nulls)} fits {fits * 1e6:.0f} us, trecase.fit {whole * 1e6:.0f} us a gene"
        if peers.installed("rxSeq"):
            theirs = peers.rxseq(experiment.select(genes=genes[1:21]), alleles=alleles).seconds / 20
            line += f"; rxSeq {theirs:.2f} s, {theirs / whole:,.0f} x trecase.fit"
        print(line)


def default() -> None:
    experiment = simulate(15_000, 6, threads=1, tests=["parent", "strain"])
    ours = best(lambda: trecase.fit(experiment), 5)
    ratios = best(lambda: trecase.fit(replace(experiment, total=experiment.total * np.nan)), 5)
    print(f"15,000 genes, 3+3, one core: {ours:.3f} s; on allele counts alone, as the peers: {ratios:.3f} s")
    for tool in filter(peers.installed, ("edgeR", "DESeq2", "edgepython")):
        theirs = min(peers.allelic_tests(tool, experiment).seconds for _ in range(2))
        print(f"  {tool}: {theirs:.3f} s, {theirs / ours:.2f} x and {theirs / ratios:.2f} x ours")


def threads() -> None:
    for name, settings in (("default", {}), ("paper", PAPER), ("paper, permutations", {"method": "paper"})):
        experiments = [simulate(15_000, 40, **settings, threads=count) for count in (1, 2)]
        one, two = (best(lambda e=e: trecase.fit(e)) for e in experiments)
        print(f"{name}, 15,000 x 40: {one:.2f} s on one thread, {two:.2f} s on two, {one / two:.2f} x")


def permutations() -> None:
    for test in ("parent", "strain"):
        experiment = simulate(15_000, 40, method="paper", tests=[test], null_statistics=1_000_000, threads=2)
        started = time.perf_counter()
        count = trecase.fit(experiment)[f"{test}_permutations"].sum()
        print(f"{count:,.0f} permuted `{test}` statistics, two threads: {time.perf_counter() - started:.1f} s")


class Cost(NamedTuple):
    """Of a process and its children together."""

    seconds: float
    cpu: float
    gb: float  # at the peak

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu:.1f} CPU s, {self.gb:.2f} GB"


def measured(command: list[str], **environment: str) -> tuple[Cost, dict[str, Cost], str]:
    """The cost in all, that of each stage that the command announces as done, and what it printed."""
    started, cpu, trace = time.perf_counter(), {}, []
    with tempfile.NamedTemporaryFile() as log:
        process = psutil.Popen(command, env=os.environ | environment, stdout=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
                memory = sum(member.memory_info().rss for member in family) / 1e9
                done = len(_STAGE.findall(Path(log.name).read_text()))
                trace.append((done, time.perf_counter() - started, sum(cpu.values()), memory))
            time.sleep(0.05)
        assert process.returncode == 0, command
        printed = Path(log.name).read_text()
    ends = pd.DataFrame(trace, columns=["stage", *Cost._fields]).groupby("stage").max()
    steps = (ends - ends.shift(fill_value=0)).assign(gb=ends["gb"])
    stages = {name: Cost(*steps.loc[k]) for k, name in enumerate(_STAGE.findall(printed)) if k in steps.index}
    return Cost(*ends.max()), stages, printed


def whole_run(settings: str | Path, checkout: Path = ROOT, **environment: str) -> tuple[Cost, dict[str, Cost], float]:
    """`trecase run` with a checkout's code: the cost in all and by stage, and the MB that it leaves."""
    with tempfile.TemporaryDirectory() as output:
        words = [sys.executable, "-P", "-m", "trecase", "run", str(settings), "--output", output]
        cost, stages, _ = measured(words, PYTHONPATH=str(checkout / "lib"), **environment)
        return cost, stages, sum(path.stat().st_size for path in Path(output).rglob("*") if path.is_file()) / 1e6


def on_disk(folder: str, genes: int, samples: int, levels: int = 1, depth: int = 1) -> str:
    """`samples` are those of each level."""
    experiment = simulate(genes - genes // 30, samples, x=genes // 30, levels=levels, depth=depth)
    path = Path(folder) / "settings.yaml"
    path.write_text(json.dumps(write_experiment(experiment, Path(folder)) | {"split_by": experiment.settings.split_by}))
    return str(path)


_LIBRARY = """
import sys, time, trecase
def timed(name, *arguments):
    function, started = getattr(trecase, name), time.perf_counter()
    result = function(*arguments)
    print(f"{name} {time.perf_counter() - started:.2f} s", end=", ")
    return result
experiment = timed("load", sys.argv[1])
for name in ("check", "fit", "imbalance"):
    timed(name, experiment)
"""


def library() -> None:
    for genes, samples in (
        (10, 4),
        (15_000, 4),
        (6_000, 40),
        (60_000, 40),
        (600_000, 40),
        (6_000, 400),
        (60_000, 100),
    ):
        with tempfile.TemporaryDirectory() as folder:
            cost, _, steps = measured([sys.executable, "-c", _LIBRARY, on_disk(folder, genes, samples)])
            print(f"{genes:,} x {samples}: {steps}in all {cost}")


def command() -> None:
    for genes, samples in ((10, 4), (15_000, 40), (60_000, 100)):
        with tempfile.TemporaryDirectory() as folder:
            settings = on_disk(folder, genes, samples)
            cold, (warm, stages, _) = (whole_run(settings, NUMBA_CACHE_DIR=f"{folder}/cache") for _ in range(2))
            steps = ", ".join(f"{name} {cost.seconds:.1f}" for name, cost in stages.items())
            print(f"{genes:,} x {samples}: {warm}; first run {cold[0].seconds:.1f} s; {steps}")


def studies(against: Path | None) -> None:
    """Whole runs of published studies, which need the folder `../shared`. The checkouts take turns."""
    checkouts = [ROOT, *filter(None, [against])]
    for checkout in checkouts:
        whole_run(checkout / "params" / "example.yaml", checkout)  # compiles the kernels
    for name in ("santini", "pacini"):
        settings = ROOT / "params" / "published" / f"{name}.yaml"
        turns = [[whole_run(settings, checkout) for checkout in checkouts] for _ in range(3)]
        runs = [min(own, key=lambda run: run[0]) for own in zip(*turns, strict=True)]
        for checkout, (cost, stages, disk) in zip(checkouts, runs, strict=True):
            print(f"{name}, {checkout}: {cost}, {disk:.0f} MB on disk")
            print(*(f"  {stage}: {x}" for stage, x in stages.items()), sep="\n")
        for cost, _, disk in runs[1:]:
            ratios = np.divide([*cost, disk], [*runs[0][0], runs[0][2]])
            print("  theirs over ours: time {:.2f}, CPU {:.2f}, memory {:.2f}, disk {:.2f}".format(*ratios))


def scaling() -> None:
    """What ten times the genes, samples, levels or reads multiplies each stage's CPU time and peak memory by."""
    small = {"genes": 4_000, "samples": 20, "levels": 2, "depth": 1}
    runs = {}
    for name in ("compile", "small", *small):
        with tempfile.TemporaryDirectory() as folder:
            cost, stages, _ = whole_run(on_disk(folder, **{k: x * 10 ** (k == name) for k, x in small.items()}))
            runs[name] = stages | {"all": cost}
    print(f"| stage | {small} | {' | '.join(small)} |")
    for stage, base in runs["small"].items():
        costs = (runs[name].get(stage, base) for name in small)
        print(f"| {stage} | {base} |", *(f"{x.cpu / base.cpu:.1f}, {x.gb / base.gb:.1f} |" for x in costs))


def main() -> None:
    parts = {x.__name__: x for x in (paper, default, threads, permutations, library, command, studies, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also run `studies` with this one's code")
    options = parser.parse_args()
    parts["studies"] = partial(studies, options.against and options.against.resolve())
    for name in options.parts or parts:
        print(f"\n# {name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
