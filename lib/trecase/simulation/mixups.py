"""The accidents of a laboratory, planted in a simulated study.

Each of `MIXUPS` takes a genome, a sheet and a seed. It returns the study with the sheet's own labels,
and the positions of the samples whose counts no longer fit them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trecase.experiment import Experiment, Floats
from trecase.simulation import draw_counts

Planted = tuple[Experiment, list[int]]


def thin(experiment: Experiment, keep: Floats | float, rng: np.random.Generator) -> Experiment:
    """Keep each read with probability `keep`, which may differ by gene and sample."""
    classes = (experiment.a, experiment.b, experiment.total - experiment.a - experiment.b)
    a, b, rest = (rng.binomial(reads.astype(np.int64), keep).astype(float) for reads in classes)
    return replace(experiment, total=a + b + rest, a=a, b=b)


def with_counts(experiment: Experiment, sample: int, *sources: Experiment) -> Experiment:
    """The study with one sample's counts replaced by the sum of these one-sample studies."""
    layers: dict[str, Any] = {name: getattr(experiment, name).copy() for name in ("total", "a", "b")}
    for name, counts in layers.items():
        counts[:, sample] = sum(getattr(source, name)[:, 0] for source in sources)
    return replace(experiment, **layers)


def unannotated(experiment: Experiment) -> Experiment:
    """The study as it is read without a table of genes."""
    return replace(experiment, genes=experiment.genes.assign(chrom=""))


def totals_only(experiment: Experiment) -> Experiment:
    """The study without its allele counts."""
    return replace(experiment, a=experiment.a * np.nan, b=experiment.b * np.nan)


def alleles_only(experiment: Experiment) -> Experiment:
    """The study without its totals."""
    return replace(experiment, total=experiment.total * np.nan)


def _pick(sheet: pd.DataFrame, seed: int, among: str) -> int:
    rows = np.flatnonzero(sheet.eval(f"assay == 'rna' and {among}", engine="python"))
    return int(np.random.default_rng([seed, 4]).choice(rows))


def _true_sample(genome: pd.DataFrame, row: pd.DataFrame, seed: int, **truth: Any) -> Experiment:
    """A new sample like `row`, but for the columns in `truth`, which may name the row's own columns."""
    changes = {name: row.get(value, value) for name, value in truth.items()}
    return draw_counts(genome, row.assign(**changes), seed=seed + 1_000_003)


def _mislabel(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int, *, among: str, **truth: Any) -> Planted:
    i = _pick(sheet, seed, among)
    real = _true_sample(genome, sheet.iloc[[i]], seed, **truth)
    return with_counts(draw_counts(genome, sheet, seed=seed), i, real), [i]


def _mix(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int, *, among: str, **other: Any) -> Planted:
    """Equal parts of a sample that fits the label and of another."""
    i = _pick(sheet, seed, among)
    half = sheet.iloc[[i]].assign(depth=0.5)
    parts = _true_sample(genome, half, seed + 1), _true_sample(genome, half, seed, **other)
    return with_counts(draw_counts(genome, sheet, seed=seed), i, *parts), [i]


def _exchange(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int) -> Planted:
    """A sample of each direction, of one sex, in each other's tube."""
    i = _pick(sheet, seed, "mother == strain_a and father == strain_b")
    j = _pick(sheet, seed, f"mother == strain_b and father == strain_a and sex == '{sheet['sex'].iloc[i]}'")
    study = draw_counts(genome, sheet, seed=seed)
    return with_counts(with_counts(study, i, study.select(samples=[j])), j, study.select(samples=[i])), [i, j]


def _third_strain(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int) -> Planted:
    """The father is of a strain that has the mother's alleles in half the genes."""
    study, [i] = _mislabel(genome, sheet, seed, among=_F1, father="mother")
    shared = (np.random.default_rng([seed, 5]).random(len(genome)) < 0.5)[:, None]
    clean = draw_counts(genome, sheet, seed=seed)
    return replace(clean, a=np.where(shared, study.a, clean.a), b=np.where(shared, study.b, clean.b)), [i]


def _lose_x(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int) -> Planted:
    """A female with her mother's X alone: a male's counts without chrY."""
    without_y = genome.assign(mean=genome["mean"].where(genome["chrom"] != "Y", 1e-9))
    i = _pick(sheet, seed, f"{_F1} and sex == 'F'")
    real = _true_sample(without_y, sheet.iloc[[i]].assign(sex="M"), seed)
    return with_counts(draw_counts(genome, sheet, seed=seed), i, real), [i]


def _duplicate(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int, *, resequenced: bool) -> Planted:
    """One library under two replicates' names: the same file, or each of its reads dealt to one name."""
    i = _pick(sheet, seed, _F1)
    twin = " and ".join(f"{name} == '{sheet[name].iloc[i]}'" for name in ("mother", "father", "sex"))
    j = _pick(sheet, seed, f"{twin} and sample != '{sheet['sample'].iloc[i]}'")
    study = draw_counts(genome, sheet, seed=seed)
    first = second = study.select(samples=[i])
    if resequenced:
        library = _true_sample(genome, sheet.iloc[[i]].assign(depth=2.0), seed)
        first = thin(library, 0.5, np.random.default_rng([seed, 5]))
        second = replace(first, total=library.total - first.total, a=library.a - first.a, b=library.b - first.b)
    return with_counts(with_counts(study, i, first), j, second), [i, j]


def _empty(genome: pd.DataFrame, sheet: pd.DataFrame, seed: int) -> Planted:
    i = _pick(sheet, seed, _F1)
    real = _true_sample(genome, sheet.iloc[[i]].assign(depth=1e-4), seed)
    return with_counts(draw_counts(genome, sheet, seed=seed), i, real), [i]


_F1, _INBRED = "mother != father", "mother == father"
_RECIPROCAL: dict[str, Any] = {"mother": "father", "father": "mother"}

MIXUPS: dict[str, Callable[[pd.DataFrame, pd.DataFrame, int], Planted]] = {
    "F1 is an inbred": partial(_mislabel, among=_F1, father="mother"),
    "inbred is an F1": partial(_mislabel, among=_INBRED, mother="strain_a", father="strain_b"),
    "inbred is the other strain": partial(
        _mislabel, among=f"{_INBRED} and mother == strain_a", mother="strain_b", father="strain_b"
    ),
    "father of a third strain": _third_strain,
    "direction reversed": partial(_mislabel, among=_F1, **_RECIPROCAL),
    "two samples exchanged": _exchange,
    "female is a male": partial(_mislabel, among="sex == 'F'", sex="M"),
    "male is a female": partial(_mislabel, among="sex == 'M'", sex="F"),
    "XO female": _lose_x,
    "same file twice": partial(_duplicate, resequenced=False),
    "library sequenced twice": partial(_duplicate, resequenced=True),
    "F1 mixed with an inbred": partial(_mix, among=_F1, father="mother"),
    "inbred mixed with an F1": partial(_mix, among=_INBRED, mother="strain_a", father="strain_b"),
    "directions mixed": partial(_mix, among=_F1, **_RECIPROCAL),
    "sexes mixed": partial(_mix, among="sex == 'F'", sex="M"),
    "empty library": _empty,
}
