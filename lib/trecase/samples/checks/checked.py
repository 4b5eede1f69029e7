"""The checks as one stage: an experiment goes in, and the samples to analyse come out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from trecase.experiment import Experiment, Flags
from trecase.samples.checks.chromosomes import Reclassified, reclassify
from trecase.samples.checks.direction import check_direction
from trecase.samples.checks.findings import Findings
from trecase.samples.checks.genotype import check_expression, check_genotype, check_mixtures
from trecase.samples.checks.lanes import (
    add_up,
    deep_rows,
    find_copies,
    first_of_individual,
    individuals,
    join_lanes,
    labels,
    require_one_label,
)
from trecase.samples.checks.libraries import Pair, check_depth
from trecase.samples.checks.measures import MIN_GENES, Rows, Share, expected_shares
from trecase.samples.checks.sex import check_sex
from trecase.samples.study import Study, study_of
from trecase.text import counted

_SURELY_REPLICATES = 2  # if every noise ratio is above this, lanes need not be sought
_OTHER_SEX = 0.5  # of the usual expression of chrY or Xist: two samples that differ by more are not one library
_REASONS: tuple[Literal["lanes"], Literal["individual"]] = ("lanes", "individual")


class Summed(NamedTuple):
    """Rows of the sheet that are analysed as one `sample`, which has the first one's name."""

    level: str
    sample: str
    rows: tuple[str, ...]
    reason: Literal["individual", "lanes"]  # the sheet says so, or the counts show it


@dataclass(frozen=True, eq=False)
class Checked:
    """An experiment as given, and the verdicts on its samples. All else follows from these two.

    Attributes:
        table: a row per row of the sheet, with `sample`, `used`, `problem`, `added_to` and each check's figures.
            `added_to` names the sum that a row is part of, and is empty for a row that stands alone.
    """

    experiment: Experiment
    table: pd.DataFrame

    @classmethod
    def of(cls, experiment: Experiment, checked: "pd.DataFrame | Checked") -> "Checked":
        """From the result of `trecase.check` or of `check_samples`."""
        return checked if isinstance(checked, Checked) else cls(experiment, checked)

    def with_table(self, table: pd.DataFrame) -> "Checked":
        """The same verdicts in a table that has more columns. What follows from them is kept."""
        wider = Checked(self.experiment, table)
        vars(wider).update({name: x for name, x in vars(self).items() if name not in ("table", "summed_table")})
        return wider

    @cached_property
    def into(self) -> Rows:
        """For each row, the position of the first row of its sum."""
        first: dict[tuple[str, bool], int] = {}
        sums = zip(self.table.get("added_to", self.table["sample"]).fillna(""), self.table["used"], strict=True)
        return np.array([first.setdefault(key, row) if key[0] else row for row, key in enumerate(sums)])

    @cached_property
    def summed_table(self) -> pd.DataFrame:
        """`table` with a row per sample of `summed`."""
        reads = self.table[["reads", "allelic_reads"]].groupby(self.into).sum(min_count=1).reset_index(drop=True)
        return self.table.iloc[np.unique(self.into)].reset_index(drop=True).assign(**reads)

    @cached_property
    def used(self) -> Flags:
        """Which samples of `summed` are analysed."""
        return self.table["used"].to_numpy(bool)[np.unique(self.into)]

    @cached_property
    def chromosomes(self) -> tuple[Reclassified, ...]:
        """The chromosomes that the used samples show to be of another kind than their names say."""
        return reclassify(self._added_up, self.used)

    @cached_property
    def summed(self) -> Experiment:
        """All levels and samples, excluded ones too, with the rows added up and the chromosomes reclassified."""
        return _with_kinds(self._added_up, self.chromosomes)

    @cached_property
    def levels(self) -> dict[str, Experiment]:
        """What is analysed in each level that has RNA: the used samples of `summed`."""
        return {
            level: self.summed.of_level(level, samples) for level, samples in self.summed.analysed(self.used).items()
        }

    @cached_property
    def studies(self) -> dict[str, Study]:
        """The same with their estimates, which all the later stages share."""
        return {level: study_of(experiment) for level, experiment in self.levels.items()}

    @cached_property
    def sums(self) -> tuple[Summed, ...]:
        """The rows that are added up."""
        names, named = self.table["sample"].to_numpy(), individuals(self.experiment) != ""
        members: dict[int, list[int]] = {}
        for row, first in enumerate(self.into.tolist()):
            members.setdefault(first, []).append(row)
        return tuple(
            Summed(str(self.experiment.level[k]), names[k], tuple(names[rows]), _REASONS[int(named[rows].all())])
            for k, rows in members.items()
            if len(rows) > 1
        )

    @cached_property
    def _added_up(self) -> Experiment:
        return add_up(self.experiment, self.into)


def check_samples(experiment: Experiment) -> Checked:
    """Add up the rows that are one sample, and compare each sample with its label.

    A sample that contradicts its label is not `used`, unless `keep_samples` names it. A `problem` beside a used
    sample says what it was added to, what the data cannot settle, or what `keep_samples` overrode.
    """
    names, keep = experiment.samples["sample"].tolist(), experiment.settings.keep_samples
    keep_all = [name.lower() for name in keep] == ["all"] and keep[0] not in names
    kept = np.isin(names, keep) | keep_all
    # A chromosome is of one kind in all levels, and the males of one can show it for the females of another.
    everyone = np.ones(len(names), bool)
    sums = add_up(experiment, first_of_individual(experiment, everyone))
    decided = _with_kinds(experiment, reclassify(sums, everyone[: len(sums.samples)]))
    levels = {name: (level, experiment.level == name) for name, level in decided.levels()}
    tables = [_check_level(level, kept[rows]) for level, rows in levels.values()]
    order = np.argsort(np.concatenate([np.flatnonzero(rows) for _, rows in levels.values()]))
    columns = {name: np.concatenate([table[name] for table in tables])[order] for name in tables[0]}
    return Checked(experiment, pd.DataFrame(columns))


def _with_kinds(experiment: Experiment, chromosomes: tuple[Reclassified, ...]) -> Experiment:
    kinds = {chromosome.chrom: chromosome.kind for chromosome in chromosomes}
    return experiment if kinds == experiment.reclassified else replace(experiment, reclassified=kinds)


def _check_level(experiment: Experiment, kept: Flags) -> dict[str, np.ndarray]:
    require_one_label(experiment)
    names, rows = experiment.samples["sample"].to_numpy(str), Findings(len(kept))
    copies, noise = find_copies(experiment)
    originals = ~np.isin(np.arange(len(kept)), [pair.second for pair in copies])
    _check_rows_of_individuals(experiment, originals, rows)
    addable = (originals & rows.used) | kept
    among = originals & rows.used & ~(noise > _SURELY_REPLICATES).all()
    into, mislabelled = join_lanes(experiment, first_of_individual(experiment, addable), among)

    heads, group = np.unique(into, return_inverse=True)
    sums, findings = add_up(experiment, into), Findings(len(heads))
    for row in np.flatnonzero(~rows.used & ~kept).tolist():
        findings.used[group[row]] = False
    _check_labels(sums, findings)
    given = labels(sums)
    for pair in copies + mislabelled:
        _settle(sums, given, pair._replace(first=group[pair.first], second=group[pair.second]), findings)

    used = findings.used[group] | np.isin(group, group[kept])
    size, individual = np.bincount(group), individuals(experiment)
    unnamed = np.bincount(group, individual == "")
    for row in np.flatnonzero(size[group] > 1).tolist():
        others, why = counted(size[group[row]] - 1, "other row"), f"they are of one individual, {individual[row]}"
        if unnamed[group[row]]:
            why = "they differ by no more than the sampling of reads, as lanes of one library do"
        rows.note(row, f"It is added up with {others}, as {names[into[row]]}: {why}.")
    reads, allelic = experiment.library_reads
    figures = {name: np.asarray(figure, float)[group] for name, figure in findings.figures.items()}
    problems = [" ".join(findings.sentences[i] + own) for i, own in zip(group, rows.sentences, strict=True)]
    return {
        "sample": names,
        "used": used,
        "problem": np.array(problems),
        "added_to": np.where(size[group] > 1, names[into], ""),
        **{"reads": reads, "allelic_reads": allelic, **figures, "noise_ratio": noise},
    }


def _check_labels(experiment: Experiment, findings: Findings) -> None:
    check_depth(experiment, findings)
    kind = experiment.kind
    parts = {"autosome": kind == "autosome", "x": (kind == "x") & ~experiment.xist, "mito": kind == "organelle"}
    shares = {part: Share.of(experiment, genes) for part, genes in parts.items()}
    for part, expected in expected_shares(experiment).items():
        findings.figures |= {f"{part}_share": shares[part].typical, f"{part}_expected": expected}
    check_genotype(experiment, shares["autosome"], findings)
    check_expression(experiment, shares["autosome"].genes < MIN_GENES, findings)
    males = check_sex(experiment, shares["x"], findings)
    check_direction(experiment, shares, males, findings)
    check_mixtures(experiment, shares["autosome"], findings)


def _check_rows_of_individuals(experiment: Experiment, among: Flags, rows: Findings) -> None:
    """Exclude the deep rows that are mislabelled, which a sum would hide. Faults of all its rows are the sum's."""
    into, deep = first_of_individual(experiment, among), np.flatnonzero(deep_rows(experiment, among))
    if len(set(into[deep])) == len(deep):
        return
    findings = Findings(len(deep))
    _check_labels(experiment.select(samples=deep), findings)
    for i in np.flatnonzero(findings.mislabelled & np.isin(into[deep], into[deep[findings.used]])):
        rows.exclude(deep[i], " ".join(findings.sentences[i]))


def _settle(experiment: Experiment, given: np.ndarray, pair: Pair, findings: Findings) -> None:
    """Keep one of a library's two names, or neither if their labels differ and no other check has chosen."""
    sex_levels = np.array([findings.figures[name][[pair.first, pair.second]] for name in ("y_level", "xist_level")])
    if pair.first == pair.second or (np.ptp(sex_levels, axis=1) > _OTHER_SEX).any():
        return  # `keep_samples` has added them up, or they are alike on the autosomes alone
    sheet = experiment.samples
    kept, copy = (pair.first, pair.second) if findings.used[pair.first] else (pair.second, pair.first)
    same = "Its counts differ from those of {} by no more than the sampling of reads: {}."
    if findings.used[copy] and (given[kept] != given[copy]).any():
        verdict = "they are probably one library, and nothing shows which of their two labels is right"
        findings.exclude(kept, same.format(sheet["sample"].iloc[copy], verdict))
    else:
        verdict = "it is probably a duplicate of that library, not a replicate"
    findings.exclude(copy, same.format(sheet["sample"].iloc[kept], verdict))
