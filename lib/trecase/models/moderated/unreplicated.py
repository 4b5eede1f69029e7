"""The clear effects in one sample of each cross.

No gene shows its own noise then, and an erratic gene can have the very counts of an imprinted one. The genome tells
how often: a strain effect moves both samples towards one strain, imprinting moves both towards one parent, and an
erratic gene moves each as it likes. The distributions of the strain effect, the parent effect and rho are learnt by EM,
which gives each gene the probability that it has no effect.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.special import betainc, expit, logit

from trecase.experiment import Floats
from trecase.models.pvalues import expected_errors

_STEP = 0.1  # of the grid of effects, in log odds
_EFFECTS = np.arange(-80, 81) * _STEP
_CELLS = 64  # of a sample's true share, so spaced that counting noise is alike in each
_CELL_EDGES = np.sin(np.linspace(0, np.pi / 2, _CELLS + 1)) ** 2
_MOST_READS = 2_000  # more would make a gene's likelihood narrower than a cell
_RHO = np.geomspace(3e-4, 10, 11)
#: Classes of genes, with their shares of each rho. The greatest values would put each sample at 0 or 1, and could not
#: be told from a mixture of silenced genes. So they come only as the tail of lesser ones, which can.
_RHO_CLASSES = np.eye(8, len(_RHO))
_RHO_CLASSES[-2:, -5:] = [[0.7, 0.16, 0.07, 0.035, 0.035], [0, 0.45, 0.25, 0.15, 0.15]]
_USUAL_RHO = 4  # the class whose rho is 0.02
_SPARE = 0.1  # genes added to each class, so that none is ruled out
_GENES_PER_DEPTH, _MOST_DEPTHS = 1_500, 5  # genes of like depth share a distribution of rho
_ROUNDS = 50
_NORMAL_REACH = 5  # standard deviations
#: The means and standard deviations of the normal distributions that are mixed.
_STRAIN = [(0, 0.1), (0, 0.25), *[(side * size, 0.3 * size) for size in (0.6, 1.2, 2.4, 4, 6) for side in (-1, 1)]]
_PARENT = [(0, 1e-3), *[(side * size, 0.3 * size) for size in (0.3, 0.7, 1.5, 3, 6) for side in (-1, 1)]]
#: Without replicates, a smaller effect cannot be told from noise. Weak parent effects are mostly another tissue's.
_LEAST_EFFECT = {"strain": 0.5, "parent": 1.0}
_CAUTION = 4 / 3  # the odds of no effect are raised so much, since the shares of the rare classes are uncertain
_NEVER_CALLED = 0.01  # a p-value that takes thousands of smaller ones to be significant
LEAST_GENES = 30


@dataclass(frozen=True, eq=False)
class Unreplicated:
    """The counts of genes by two samples, and what was learnt from them.

    `tables` has, for each effect and for genes of each depth, the probability of each pair of the samples' true shares:
    together with a negative effect, a positive one, and neither.
    """

    paternal: Floats
    reads: Floats
    offsets: Floats
    likelihoods: Floats
    depths: np.ndarray
    tables: dict[str, Floats]

    def p_values(self, effect: str, ranges: Floats | None = None) -> Floats:
        """Two-sided p-values against no effect, or against a parent effect in these ranges: genes by 2.

        One side's is the expected share of all genes that lack the effect and look at least as much as if they had it.
        A Benjamini-Hochberg rate is then about the mean probability of error among the calls. It is 1 for a gene that
        more probably has no effect.
        """
        if ranges is None:
            sides = self._probabilities(effect, self.likelihoods)[:2]
        else:
            ends = (_likelihoods(self.paternal, self.reads, self.offsets + end[:, None]) for end in ranges.T)
            sides = np.array([self._probabilities(effect, likelihoods)[side] for side, likelihoods in enumerate(ends)])
        p = np.ones(len(self.reads))
        for error in 1 - sides:
            p = np.where(error < 0.5, 2 * expected_errors(error)[0] / len(error), p)
        return p

    def _probabilities(self, effect: str, likelihoods: Floats) -> Floats:
        """Of a negative effect, a positive one, and neither."""
        (first, second), evidence = likelihoods, np.empty((3, len(self.reads)))
        for depth, tables in enumerate(self.tables[effect]):
            genes = self.depths == depth
            evidence[:, genes] = np.einsum("cgj,gj->cg", first[genes] @ tables, second[genes])
        return evidence / evidence.sum(axis=0)


def learn_unreplicated(paternal: Floats, reads: Floats, offsets: Floats, dose: float, *, tissue: bool) -> Unreplicated:
    """Learn from genes by two samples. `offsets` are the log odds of a paternal read in a gene without effects.

    With `tissue`, there are also genes to which maternal tissue adds unequally in the two samples.
    """
    dose_steps = round(-logit(dose) / _STEP)
    offsets = offsets - dose_steps * _STEP
    groups = int(np.clip(len(reads) // _GENES_PER_DEPTH, 1, _MOST_DEPTHS))
    depth = np.log(reads + 1).sum(axis=1)
    depths = np.searchsorted(np.quantile(depth, np.arange(1, groups) / groups), depth)
    likelihoods = _likelihoods(paternal, reads, offsets)
    by_depth = [likelihoods[:, depths == group] for group in range(groups)]

    classes = _with_tissue(_class_tables(dose_steps)) if tissue else _class_tables(dose_steps)
    flat = classes.reshape(-1, classes.shape[-1])
    strain = _normalised(np.tile([1 / (1 + 4 * mean**2) for mean, _ in _STRAIN], (groups, 1)))
    parent = _normalised(np.array([1.0 if mean == 0 else 0.002 for mean, _ in _PARENT]))
    rho = _normalised(np.tile(1 / (1 + _RHO[: classes.shape[2]] / 0.01), (groups, 1)))
    for _ in range(_ROUNDS):
        weights = np.einsum("ds,p,dr->dspr", strain, parent, rho).astype(np.float32)
        tables = (weights.reshape(groups, -1) @ flat).reshape(groups, _CELLS, _CELLS)
        slopes = np.array([_slope(table, *genes).ravel() for table, genes in zip(tables, by_depth, strict=True)])
        genes = weights * (slopes @ flat.T).reshape(weights.shape)
        strain, parent, rho = (_normalised(genes.sum(axis=axes) + _SPARE) for axes in ((2, 3), (0, 1, 3), (1, 2)))

    weights, by_effect = np.einsum("ds,p,dr->dspr", strain, parent, rho), {}
    for effect, normals, axis in (("strain", _STRAIN, "s"), ("parent", _PARENT, "p")):
        sizes, least = np.array(normals)[:, 0], _LEAST_EFFECT[effect]
        sides = [sizes < -least, sizes > least, _CAUTION * (np.abs(sizes) <= least)]
        kinds = np.einsum(f"k{axis},dspr->dkspr", sides, weights)
        by_effect[effect] = (kinds.reshape(-1, len(flat)).astype(np.float32) @ flat).reshape(groups, 3, _CELLS, _CELLS)
    return Unreplicated(paternal, reads, offsets, likelihoods, depths, by_effect)


def combined(plain: Floats, learnt: Floats) -> Floats:
    """The learnt p-value where there is one. Other genes keep their plain one, but do not rank before those."""
    likely = learnt < 1
    least = min(learnt[likely].max(initial=0), _NEVER_CALLED)
    return np.where(likely & ~np.isnan(plain), learnt, np.maximum(plain, least))


def _slope(table: Floats, first: Floats, second: Floats) -> Floats:
    """The slope of these genes' log-likelihood in each entry of the table."""
    likelihood = np.einsum("gj,gj->g", first @ table, second)
    return (first / likelihood[:, None]).T @ second


def _likelihoods(paternal: Floats, reads: Floats, offsets: Floats) -> Floats:
    """The binomial likelihood of each cell of a sample's true share, less its offset: samples by genes by cells."""
    kept = 1 / (1 + reads / _MOST_READS)
    paternal, reads, offsets = (x.T[..., None].astype(np.float32) for x in (kept * paternal, kept * reads, offsets))
    cells = logit((_CELL_EDGES[1:] + _CELL_EDGES[:-1]) / 2).astype(np.float32)
    logs = paternal * cells - reads * np.log(1 + np.exp(cells) * np.exp(offsets))
    return np.exp(np.maximum(logs - logs.max(axis=2, keepdims=True), -20))


@cache
def _class_tables(dose_steps: int) -> Floats:
    """The probability of each pair of cells: strain effects by parent effects by rho by pairs."""
    log_odds = (np.arange(1 - len(_EFFECTS), len(_EFFECTS)) + dose_steps) * _STEP
    share, rho = expit(log_odds)[:, None], _RHO[:, None, None]
    cells = np.maximum(np.diff(betainc(share / rho, (1 - share) / rho, _CELL_EDGES)), 1e-9).astype(np.float32)
    tables = np.empty((len(_STRAIN), len(_PARENT), len(_RHO), _CELLS**2), np.float32)
    for (s, strain), (p, parent) in product(enumerate(_basis(_STRAIN)), enumerate(_basis(_PARENT))):
        i, j = np.ix_(*map(np.flatnonzero, (strain, parent)))
        first, second = j + i, j - i + len(_EFFECTS) - 1  # each sample's place in `log_odds`
        joint = np.zeros((np.ptp(first) + 1, np.ptp(second) + 1), np.float32)
        joint[first - first.min(), second - second.min()] = strain[i] * parent[j]
        first, second = (cells[:, x.min() : x.max() + 1] for x in (first, second))
        tables[s, p] = (first.mT @ joint @ second).reshape(len(_RHO), -1)
    return _RHO_CLASSES.astype(np.float32) @ tables


def _with_tissue(classes: Floats) -> Floats:
    """Add three classes of usual noise, in which tissue takes any part of the first sample, the second, or each."""
    diluted = np.tril(np.tile(np.diff(_CELL_EDGES), (_CELLS, 1)))  # from a cell to any lower share
    diluted = _normalised(diluted).astype(np.float32)
    usual = classes[:, :, _USUAL_RHO].reshape(*classes.shape[:2], _CELLS, _CELLS)
    added = np.stack([diluted.T @ usual, usual @ diluted, diluted.T @ usual @ diluted], axis=2)
    return np.concatenate([classes, added.reshape(*added.shape[:3], -1)], axis=2)


def _basis(normals: list[tuple[float, float]]) -> Floats:
    mean, sd = np.array(normals).T[:, :, None]
    distance = np.abs(_EFFECTS - mean) / sd
    return _normalised(np.exp(-(distance**2) / 2) * (distance < _NORMAL_REACH))


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)
