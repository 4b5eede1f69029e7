"""Rows of the sheet that are one sample: the lanes of a library, or the libraries or cells of an individual."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trecase.errors import InputError
from trecase.experiment import Experiment, Flags, Floats
from trecase.samples.checks.libraries import Pair, find_pairs
from trecase.samples.checks.measures import Rows, ratio
from trecase.samples.layout import is_quantity
from trecase.text import listed

_DEEP_ROW = 0.05  # of an individual's reads: a row with fewer is not checked by itself
_MIN_COPIED_READS = 1_000  # with fewer, two cells of a small panel may have the same counts by chance
_LABELS = ["mother", "father", "sex", "assay"]
_NO_INDIVIDUAL = ("", "na", "nan", "n/a", "#n/a", "none", "unknown", "-", "?", ".")


def individuals(experiment: Experiment) -> NDArray[np.str_]:
    """The sheet's `individual`, empty where it gives none."""
    if "individual" not in experiment.samples:
        return np.full(len(experiment.samples), "")
    names = experiment.samples["individual"].fillna("").to_numpy(str)
    return np.where(np.isin(np.char.lower(names), _NO_INDIVIDUAL), "", names)


def labels(experiment: Experiment) -> NDArray[np.str_]:
    """What the checks compare each sample with: samples by `_LABELS`."""
    return np.column_stack([experiment.samples[name].to_numpy(str) for name in _LABELS])


def require_one_label(experiment: Experiment) -> None:
    """Refuse an individual whose rows, in this level, give it different parents or sexes."""
    names, sheet = individuals(experiment), experiment.samples
    for column in ("mother", "father", "sex") if (names != "").any() else ():
        given = sheet.assign(individual=names)[(names != "") & (sheet[column] != "")]
        kinds = given.drop_duplicates(["individual", column])
        for name in kinds["individual"][kinds["individual"].duplicated()]:
            rows = kinds[kinds["individual"] == name]
            values = listed(rows[column] + " in " + rows["sample"])
            raise InputError(
                f"In the sample sheet, the `{column}` of individual {name} is {values}. Rows with one `individual` "
                f"are added up: correct the `{column}`, or give each animal or plant a name of its own."
            )


def first_of_individual(experiment: Experiment, among: Flags) -> Rows:
    """For each row, the first row `among` these of its individual, level and assay; or else the row itself."""
    into, names = np.arange(len(among)), individuals(experiment)
    first: dict[tuple[str, str, bool], int] = {}
    for row in np.flatnonzero(among & (names != "")).tolist():
        into[row] = first.setdefault((names[row], experiment.level[row], experiment.rna[row]), row)
    return into


def add_up(experiment: Experiment, into: Rows) -> Experiment:
    """Add each row's counts to row `into` of it. The sums keep those rows' names and order.

    A count is missing only where it is in every row. A total that some rows lack is scaled up by their size, since
    missing is not zero.
    """
    heads, group = np.unique(into, return_inverse=True)
    if len(heads) == len(into):
        return experiment
    order = np.argsort(group, kind="stable")
    starts = np.searchsorted(group[order], np.arange(len(heads)))

    def summed(counts: Floats) -> Floats:
        counts = counts[:, order]
        missing = np.logical_and.reduceat(np.isnan(counts), starts, axis=1)
        return np.where(missing, np.nan, np.add.reduceat(np.nan_to_num(counts), starts, axis=1))

    sizes = np.nansum(experiment.total, axis=0)
    measured = summed(np.where(np.isnan(experiment.total), 0.0, sizes))
    scale = np.where(measured > 0, ratio(summed(sizes[None]), measured), 1)
    unpaired = 0 * (experiment.a + experiment.b)  # one allele's count is of no use without the other's
    return replace(
        experiment,
        samples=_summed_sheet(experiment, heads, group),
        total=np.round(summed(experiment.total) * scale),
        a=summed(experiment.a + unpaired),
        b=summed(experiment.b + unpaired),
    )


def _summed_sheet(experiment: Experiment, heads: Rows, group: Rows) -> pd.DataFrame:
    """The first row speaks for a sum, but for the columns that the models use."""
    rows = experiment.samples.reset_index(drop=True).assign(individual=individuals(experiment))
    sheet = rows.iloc[heads].reset_index(drop=True)
    totals, reads = experiment.library_reads[0], np.maximum(experiment.library_reads[1], 1)
    sizes = np.bincount(group, np.where(np.isnan(totals), 0.0, rows["library_size"]))
    sheet["library_size"] = np.where(sizes > 0, sizes, np.nan)
    sheet["tau"] = np.bincount(group, reads * rows["tau"]) / np.bincount(group, reads)
    for name in ("sex", "individual"):
        sheet[name] = rows[name].groupby(group).max()  # some rows may leave it empty
    for name in set(experiment.settings.covariates) - {"sample", "library_size", "tau", "individual", *_LABELS}:
        values = rows[name].astype(str)
        if is_quantity(values[experiment.rna]):
            sheet[name] = pd.to_numeric(values, errors="coerce").groupby(group).mean().astype(str)
        else:
            sheet[name] = values.groupby(group).agg(lambda kinds: "+".join(sorted(set(kinds))))
    return sheet


def deep_rows(experiment: Experiment, among: Flags) -> Flags:
    """The rows that have a fair part of their individual's reads: lanes and libraries, but not single cells."""
    into, reads = first_of_individual(experiment, among), np.fmax(*experiment.library_reads)
    return among & (reads >= _DEEP_ROW * np.bincount(into, reads)[into])


def find_copies(experiment: Experiment) -> tuple[list[Pair], Floats]:
    """The pairs that share reads, each with another `second`; and each row's least noise ratio.

    Single cells are too many to compare in pairs, so only their exact copies are found.
    """
    left, copies = deep_rows(experiment, np.ones(len(experiment.samples), bool)), []
    originals: dict[bytes, int] = {}
    for row in np.flatnonzero(~left & (np.fmax(*experiment.library_reads) >= _MIN_COPIED_READS)).tolist():
        counts = np.array([layer[:, row] for layer in (experiment.total, experiment.a, experiment.b)])
        if (first := originals.setdefault(hashlib.sha256(counts.data).digest(), row)) != row:
            copies.append(Pair(first, row, shared_reads=True, certain=True, plain=True))
    pairs, noise = find_pairs(experiment, left)
    while shared := [pair for pair in pairs if pair.shared_reads]:
        for pair in shared:
            if left[pair.first] and left[pair.second]:
                copies.append(pair)
                left[pair.second] = False
        pairs, _ = find_pairs(experiment, left)
    return copies, noise


def join_lanes(experiment: Experiment, into: Rows, among: Flags) -> tuple[Rows, list[Pair]]:
    """Extend `into` to the lanes `among` these rows, two at a time, so that each sum is compared afresh.

    Also returns the pairs of sums, by their first rows, that are one library under two labels.
    """
    expected = False  # once some lanes are found, more need less evidence
    while among.any():
        heads, sums = np.unique(into), add_up(experiment, into)
        given, names = labels(sums), individuals(sums)
        joined, mislabelled, target = np.zeros(len(heads), bool), [], np.arange(len(into))
        for pair in find_pairs(sums, among[heads])[0]:
            both = [pair.first, pair.second]
            if ((given[both] != "").all(axis=0) & (given[pair.first] != given[pair.second])).any():
                if pair.plain:
                    mislabelled.append(pair._replace(first=int(heads[pair.first]), second=int(heads[pair.second])))
            elif (pair.certain or expected) and not joined[both].any() and (names[both] == "").any():
                target[heads[both].max()], joined[both] = heads[both].min(), True
        if not joined.any():
            return into, mislabelled
        into, expected = target[into], True
    return into, []
