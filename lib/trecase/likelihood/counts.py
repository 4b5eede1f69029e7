"""Many genes' counts under one design, and the call into the compiled likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from trecase.likelihood import kernel
from trecase.likelihood.kernel import Rows
from trecase.likelihood.model import Design, Floats, Observations

#: A fit stops when a step promises less log-likelihood than this. What it promises is still counted.
TOLERANCE = 1e-4


class Fits(NamedTuple):
    """Arrays of genes by points; `estimate` and `variance` have a last axis of contrasts."""

    loglik: Floats
    log_determinant: Floats
    phi: Floats
    rho: Floats
    estimate: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class Counts:
    """The observations of some genes. Arrays may be broadcast views until a fit needs them.

    `noise` is a factor on the dispersion of each row, if some differ.
    """

    observed: Observations
    noise: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.observed.total)

    def __getitem__(self, genes: Any) -> "Counts":
        return Counts(Observations(*(table[genes] for table in self.observed)), self.noise)

    @cached_property
    def _packed(self) -> Observations:
        return Observations(*map(_plain, self.observed))

    @cached_property
    def _response(self) -> Floats:
        """Empirical log totals and logit shares, less their offsets: least squares on them gives a start."""
        observed = self._packed
        totals = np.log((observed.total + 0.5) / (np.exp(observed.offset_m) + np.exp(observed.offset_p)))
        missing = np.isnan(totals)
        if missing.any():
            mean = np.nansum(totals, axis=1) / np.maximum((~missing).sum(axis=1), 1)
            totals = np.where(missing, mean[:, None], totals)
        logits = np.log((observed.paternal + 0.5) / (observed.reads - observed.paternal + 0.5)) - observed.offset_e
        return np.hstack([totals, logits * (observed.reads > 0)])

    @cached_property
    def depth(self) -> Floats:
        """Mean reads per sample: of the totals if there are any, else allele-specific."""
        reads = self.observed.total if self.observed.total.shape[1] else self.observed.reads
        return np.nansum(reads, axis=1) / reads.shape[1]

    def constant(self) -> Floats:
        """The part of the log-likelihood that holds only counts."""
        total, paternal, reads = self.observed.total, self.observed.paternal, self.observed.reads
        choose = gammaln(reads + 1) - gammaln(paternal + 1) - gammaln(reads - paternal + 1)
        return choose.sum(axis=1) - np.nansum(gammaln(total + 1), axis=1)

    def shifted(self, design: Design, coefficients: Floats) -> "Counts":
        """The counts with these coefficients, one row per gene, moved into the offsets."""
        observed = self.observed
        return Counts(
            observed._replace(
                offset_m=observed.offset_m + product(coefficients, design.maternal),
                offset_p=observed.offset_p + product(coefficients, design.paternal),
                offset_e=observed.offset_e + product(coefficients, design.allelic),
            ),
            self.noise,
        )

    def fit(
        self,
        design: Design,
        dispersions: Floats,
        *,
        free: bool = False,
        contrasts: Sequence[Floats] | Floats = (),
        start: Floats | None = None,
        tolerance: float = TOLERANCE,
    ) -> Fits:
        """Maximise the likelihood at each point of `dispersions`: genes by points by (phi, rho, DNA's rho).

        `dispersions` is broadcast to that shape. A gene-by-sample covariate gets a slope of its own.
        """
        points = np.broadcast_to(dispersions, np.broadcast_shapes(np.shape(dispersions), (len(self), 1, 3)))
        if start is None:
            start = product(self._response, design.least_squares)
        weights, varying = np.reshape(contrasts, (len(contrasts), design.size)), self.observed.covariate.shape[1] > 0
        if varying:
            start, weights = (np.pad(x, [(0, 0), (0, 1)]) for x in (start, weights))
        out = np.empty((len(self), points.shape[1], kernel.CONTRASTS + 2 * len(weights)))
        kernel.maximise(
            self._packed,
            _sparse(design, self.noise, varying=varying),
            _plain(start),
            _plain(points).reshape(len(self), 3 * points.shape[1]),
            free,
            tolerance,
            _plain(weights),
            out,
        )
        first = kernel.CONTRASTS
        return Fits._make([*np.moveaxis(out[..., :first], 2, 0), out[..., first::2], out[..., first + 1 :: 2]])


def product(genes: Floats, rows: Floats) -> Floats:
    """`genes @ rows.T` without BLAS, whose own threads would compete with ours and change the rounding."""
    return np.einsum("gk,kj->gj", genes, np.ascontiguousarray(rows.T))


def _plain(table: Any) -> Floats:
    """The one kind of array that the kernel is compiled for."""
    return np.require(table, np.float64, ["C", "W", "A"])


@lru_cache(maxsize=256)
def _sparse(design: Design, noise: tuple[float, ...], *, varying: bool) -> Rows:
    totals, alleles = len(design.maternal), len(design.allelic)
    extra = np.repeat([[1.0], [0.0]], [totals, alleles], axis=0)[:, : int(varying)]
    first = np.hstack([np.vstack([design.maternal, design.allelic]), extra])
    second = np.zeros_like(first)
    second[:totals, : design.size] = design.paternal - design.maternal
    zero = (first == 0) & (second == 0)
    columns = np.ascontiguousarray(np.argsort(zero, axis=1, kind="stable"))
    return Rows(
        columns,
        (~zero).sum(axis=1),
        _plain(np.take_along_axis(first, columns, axis=1)),
        _plain(np.take_along_axis(second, columns, axis=1)),
        design.size if varying else -1,
        design.controls,
        np.append(design.ridge, np.zeros(int(varying))),
        np.array(noise) if noise else np.ones(totals + alleles),
    )
