"""Libraries that are empty, and one library under several names: copies of a file, and lanes.

The noise ratio of two samples is their squared difference over what the sampling of reads explains. It is 0 for a
copied file, below 1 if they share reads, 1 for lanes, and 1 + dispersion x depth for replicates. Shallow replicates
also have a ratio near 1, so lanes must show that their dispersion is far below that of two libraries.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trecase.experiment import Experiment, Flags, Floats
from trecase.samples.checks.findings import Findings
from trecase.samples.checks.measures import Rows, alleles, deepest, median, median_of_others, of_genes, ratio

_EMPTY = 0.01  # of the other libraries' median
_MIN_TYPICAL = 1_000  # below this many reads, a library can fall that far short by chance
_MIN_BLANK_GENES = 30  # in fewer, a library can have no reads by chance

_MAX_GENES, _MIN_GENES = 2_000, 50  # compared in a pair
_MIN_EXPECTED = 3  # reads in each cell of a gene's table, for its chi-square to hold
_NEIGHBOURS = 2  # a sample is compared with this many of the most similar, which bounds the cost
_ALL_PAIRS = 1_000  # samples. Of more, each meets only those that share one of its groups:
_GROUP, _GROUPINGS = 64, 16  # the most samples in a group, and the number of times that they are grouped
_ERRORS, _ERRORS_IF_EXPECTED = 3, 1.5  # standard errors that a conclusion must survive
_FAR_BELOW = 10  # times less dispersion than two libraries have: this shows lanes even if it is plausible in itself

#: Noise ratios: at most these for a copied file, for files that share reads, and for lanes. Real lanes reach 1.2.
_COPIED, _SHARED_READS, _LANES = 0.1, 0.7, 1.3
#: The median of a chi-square on 1 degree of freedom, and the relative error of a sample's median times root n.
_CHI2_MEDIAN, _MEDIAN_ERROR = 0.455, 2.33
#: Each gene's chi-square is capped, so that a few genes cannot decide. Then come the capped value's mean, its
#: standard deviation, and its slope against the noise ratio.
_CAP, _CAPPED_MEAN, _CAPPED_SD, _CAPPED_SLOPE = 4.0, 0.9205, 1.110, 0.7385


class _Dispersions(NamedTuple):
    """What is plausible for one kind of count: phi of totals, or rho of alleles."""

    lanes: float  # the most that lanes have; few replicates have as little
    replicates: float  # well below that of typical replicates


_PHI, _RHO = _Dispersions(lanes=0.0005, replicates=0.008), _Dispersions(lanes=0.0008, replicates=0.003)


def check_depth(experiment: Experiment, findings: Findings) -> None:
    """Exclude empty libraries, and note an F1 that has totals but lacks the others' allele counts."""
    reads, allelic = experiment.library_reads
    measured, rna = ~np.isnan(reads), experiment.rna
    # Many pipelines count no alleles in inbreds, so only their totals can show them to be empty.
    size = np.where(measured | experiment.f1, np.fmax(reads, allelic), np.nan)
    alike = median_of_others(size, size > 0, 2 * rna + measured)
    typical = np.where(size == 0, median_of_others(size, size > 0, rna), alike)
    blank = (size == 0) & (len(experiment.genes) >= _MIN_BLANK_GENES)
    for i in np.flatnonzero(blank | ((size < _EMPTY * typical) & (typical >= _MIN_TYPICAL))).tolist():
        others = f", against {typical[i]:,.0f} in a typical sample" if typical[i] > 0 else ""
        findings.exclude(i, f"It has {size[i]:,.0f} reads{others}: the library is empty or failed.")
    typical = median_of_others(allelic, (size > 0) & experiment.f1, rna)
    lacking = experiment.f1 & findings.used & (allelic < _EMPTY * typical) & (typical >= _MIN_TYPICAL)
    for i in np.flatnonzero(lacking).tolist():
        findings.note(
            i,
            f"It has {allelic[i]:,.0f} allele-specific reads, against {typical[i]:,.0f} in a typical F1, so "
            "its alleles say little: check that its allele counts are complete.",
        )


class _Comparison(NamedTuple):
    """One value per pair, NaN where they have too few genes in common."""

    noise: Floats
    noise_error: Floats  # relative
    dispersion: Floats
    dispersion_error: Floats


@dataclass(frozen=True)
class _Layer:
    """One kind of count, as genes by samples: the totals, or strain B's among the allele-specific `reads`."""

    reads: Floats
    b: Floats | None
    plausible: _Dispersions

    def distances(self, rows: Rows, columns: Rows) -> Floats:
        """A rough dispersion of each pair of these samples, from matrix products alone."""
        *terms, weight = self._terms
        (value, measured, excess), (values, present, excesses) = ([x[k] for x in terms] for k in (rows, columns))
        squares = excess @ present.T + measured @ excesses.T - 2 * (weight * value) @ values.T
        return ratio(squares, (weight * measured) @ present.T * (measured @ present.T >= _MIN_GENES))

    def projections(self, count: int, rng: np.random.Generator) -> Floats:
        """The samples' departures from the average, along random directions. NaN for a sample of too few genes."""
        value, measured, _, weight = self._terms
        departures = (value - value.sum(axis=0) / np.maximum(measured.sum(axis=0), 1)) * measured
        along = rng.normal(size=(count, len(weight))) * np.sqrt(weight) @ departures.T
        return np.where(measured.sum(axis=1) >= _MIN_GENES, along, np.nan)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Samples by genes."""
        reads = np.where(self.reads > 0, self.reads, np.nan)
        if self.b is None:
            value, variance = np.log(reads / median(reads / median(reads.T)[:, None])), 1 / reads
        else:
            value, variance = 2 * np.arcsin(np.sqrt(self.b / reads)), 1 / reads
        measured = reads >= 2 * _MIN_EXPECTED
        value, variance = (np.where(measured, x, 0).T for x in (value, variance))
        weight = self._weight(np.fmax(median(reads.T), 0)) ** 2
        return value, 1.0 * measured.T, weight * (value**2 - variance), weight

    def compare(self, first: Rows, second: Rows) -> _Comparison:
        squares, depth = self._chi_squares(first, second)
        genes = (~np.isnan(squares)).sum(axis=0)
        weight = np.where(np.isnan(squares) | (genes < _MIN_GENES), 0.0, self._weight(depth))
        information = _CAPPED_SLOPE * (weight * np.fmax(depth, 0)).sum(axis=0)
        return _Comparison(
            np.where(genes >= _MIN_GENES, median(squares) / _CHI2_MEDIAN, np.nan),
            _MEDIAN_ERROR / np.sqrt(np.maximum(genes, 1)),
            ratio((weight * (np.fmin(squares, _CAP) - _CAPPED_MEAN)).sum(axis=0), information),
            ratio(_CAPPED_SD * np.sqrt((weight**2).sum(axis=0)), information),
        )

    def _weight(self, depth: Floats) -> Floats:
        """Deep genes say most about dispersion, up to the depth at which it outweighs the sampling of reads."""
        return np.minimum(depth, 1 / self.plausible.replicates)

    def _chi_squares(self, first: Rows, second: Rows) -> tuple[Floats, Floats]:
        """Pearson's statistic for each gene and pair, and the depth that multiplies the dispersion in it."""
        m, n = self.reads[:, first], self.reads[:, second]
        both = np.where(m + n > 0, m + n, np.nan)
        if self.b is None:
            share = self._typical(m / both, both)
            depth, least = 2 * both * share * (1 - share), both * np.minimum(share, 1 - share)
            squares = ratio((m - both * share) ** 2, depth / 2)
        else:
            share, depth = (self.b[:, first] + self.b[:, second]) / both, 2 * m * n / both
            spread, least = share * (1 - share), np.minimum(m, n) * np.minimum(share, 1 - share)
            # The maternal dose shifts every gene between the cross directions, and is no dispersion.
            gap = ratio(ratio(self.b[:, first], m) - ratio(self.b[:, second], n), spread)
            squares = (gap - self._typical(gap, depth * spread)) ** 2 * spread * depth / 2 * (1 - 1 / both)
        return np.where(least >= _MIN_EXPECTED, squares, np.nan), depth

    def _typical(self, values: Floats, depth: Floats) -> Floats:
        weight = np.where(np.isnan(values), 0.0, self._weight(depth))
        return ratio(np.nansum(weight * values, axis=0), weight.sum(axis=0))


def _layers(experiment: Experiment) -> list[_Layer]:
    autosomal = experiment.kind == "autosome"
    rows = deepest(np.einsum("gs->g", np.fmax(experiment.total, 0)), autosomal, _MAX_GENES)
    b, reads = alleles(experiment, autosomal, _MAX_GENES)
    layers = (
        _Layer(of_genes(experiment.total, rows), None, _PHI),
        _Layer(reads * experiment.f1, b * experiment.f1, _RHO),
    )
    return [layer for layer in layers if len(layer.reads) >= _MIN_GENES]


class Pair(NamedTuple):
    """Two samples that are one library. The `first` has more reads."""

    first: int
    second: int
    shared_reads: bool  # a copy in whole or part, and not another lane
    certain: bool  # even if no lanes were expected
    plain: bool  # and other samples differ in most genes, so that it outweighs the labels


def _distances(layers: list[_Layer], rows: Rows, columns: Rows) -> Floats:
    """By the first layer that both samples have. NaN for a sample with itself."""
    distance, others = np.full((len(rows), len(columns)), np.nan), rows[:, None] != columns
    for layer in layers:
        if (missing := np.isnan(distance) & others).any():
            distance[missing] = layer.distances(rows, columns)[missing]
    return distance


def _groups(layers: list[_Layer], samples: int) -> Iterator[Rows]:
    """Small groups of like samples: the leaves of random projection trees, which seldom part a library's lanes."""
    rng, depth = np.random.default_rng(0), int(np.ceil(np.log2(samples / _GROUP)))
    along = np.full((_GROUPINGS * depth, samples), np.nan)
    for layer in layers:
        along = np.where(np.isnan(along), layer.projections(len(along), rng), along)
    for tree in np.split(along, _GROUPINGS):
        groups = [np.arange(samples)]
        for place in tree:
            groups = [half for group in groups for half in np.array_split(group[np.argsort(place[group])], 2)]
        yield from groups


def _nearest(rows: Rows, columns: Rows, distance: Floats) -> tuple[Rows, Rows, Floats]:
    nearest = np.argsort(distance, axis=1)[:, :_NEIGHBOURS]
    return rows.repeat(nearest.shape[1]), columns[nearest].ravel(), np.take_along_axis(distance, nearest, 1).ravel()


def _neighbours(experiment: Experiment, layers: list[_Layer]) -> tuple[Rows, Rows, Rows, Flags]:
    """The pairs of each sample with its nearest others, and then the samples' `_references`."""
    samples = panel = np.arange(len(experiment.samples))
    found = []
    if len(samples) > _ALL_PAIRS:
        kinds = np.packbits([experiment.rna, experiment.f1, experiment.mother_b, experiment.male], axis=0)[0]
        alike = (samples[kinds == kind] for kind in np.unique(kinds))
        panel = np.concatenate([rows[:: len(rows) // _GROUP + 1] for rows in alike])
        found = [_nearest(rows, rows, _distances(layers, rows, rows)) for rows in _groups(layers, len(samples))]
    to_panel = _distances(layers, samples, panel)
    first, second, distance = map(np.concatenate, zip(_nearest(samples, panel, to_panel), *found, strict=True))
    pairs = np.unique(first * len(samples) + second, return_index=True)[1]
    pairs = pairs[np.lexsort((distance[pairs], first[pairs]))]
    rank = np.arange(len(pairs)) - np.searchsorted(first[pairs], first[pairs])
    pairs = pairs[(rank < _NEIGHBOURS) & ~np.isnan(distance[pairs])]
    return first[pairs], second[pairs], *_references(experiment, panel, to_panel)


def _references(experiment: Experiment, panel: Rows, distance: Floats) -> tuple[Rows, Flags]:
    """For each sample, one of the `panel` that shows how two libraries differ, and whether it is reciprocal.

    That is the typical reciprocal sample, of its own sex if possible; without one, the least similar of its assay.
    """
    rna, f1, mother_b, male = experiment.rna, experiment.f1, experiment.mother_b, experiment.male
    alike = (rna[:, None] == rna[panel]) & ~np.isnan(distance)
    reciprocal = alike & f1[:, None] & f1[panel] & (mother_b[:, None] != mother_b[panel])
    same_sex = reciprocal & (male[:, None] == male[panel])
    reciprocal = np.where(same_sex.any(axis=1, keepdims=True), same_sex, reciprocal)
    order = np.argsort(np.where(reciprocal, distance, np.inf), axis=1)
    typical = order[np.arange(len(order)), reciprocal.sum(axis=1) // 2]
    farthest = np.where(alike, distance, -np.inf).argmax(axis=1)
    return panel[np.where(reciprocal.any(axis=1), typical, farthest)], reciprocal.any(axis=1)


def find_pairs(experiment: Experiment, among: Flags) -> tuple[list[Pair], Floats]:
    """The pairs `among` these samples that are one library, most alike first; and each one's least noise ratio."""
    rows, least = np.flatnonzero(among), np.full(len(among), np.nan)
    if len(rows) < 2:
        return [], least
    experiment = experiment if among.all() else experiment.select(samples=among)
    layers, samples = _layers(experiment), np.arange(len(rows))
    first, second, reference, reciprocal = _neighbours(experiment, layers)

    noise, bound = np.full((2, len(first)), np.nan)
    shared, lanes, certain, varied, differ = np.zeros((5, len(first)), bool)
    for layer in layers:
        pair, plausible = layer.compare(first, second), layer.plausible
        apart = _Comparison(*(values[first] for values in layer.compare(samples, reference)))
        # Counts averaged over SNPs have less noise than reads do, between any two samples.
        most = np.maximum(_SHARED_READS * np.fmin(apart.noise, 1), _COPIED)
        shared |= pair.noise <= most * np.exp(-_ERRORS * pair.noise_error)
        margin = _ERRORS * pair.dispersion_error
        differ |= pair.noise > _LANES * np.exp(pair.noise_error)
        differ |= pair.dispersion - margin > plausible.lanes
        # Reciprocal samples are surely two libraries. Without them, RNA may also go by what is plausible.
        libraries = apart.dispersion - apart.dispersion_error
        limit = np.minimum(libraries / 2, np.maximum(plausible.replicates, libraries / _FAR_BELOW))
        limit = np.where(experiment.rna[first] & ~reciprocal[first], np.fmax(limit, plausible.lanes / 2), limit)
        varied |= apart.noise > _LANES * np.exp(_ERRORS * apart.noise_error)
        certain |= np.maximum(pair.dispersion, 0) + margin < limit
        lanes |= np.maximum(pair.dispersion, 0) + _ERRORS_IF_EXPECTED * pair.dispersion_error < limit
        noise, bound = np.fmax(noise, pair.noise), np.fmin(bound, pair.dispersion + margin)

    depth = np.fmax(*experiment.library_reads)
    pairs: dict[tuple[int, int], Pair] = {}
    for k in sorted(np.flatnonzero((shared | lanes) & ~differ), key=lambda k: (not shared[k], bound[k])):
        deeper, other = rows[sorted((first[k], second[k]), key=lambda i: (-depth[i], i))].tolist()
        pairs.setdefault(
            (deeper, other), Pair(deeper, other, bool(shared[k]), bool(certain[k]), bool(certain[k] and varied[k]))
        )
    np.fmin.at(least, rows[first], noise)
    return list(pairs.values()), least
