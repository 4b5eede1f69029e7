"""The tests of allelic imbalance in Leon-Novelo et al. 2014, for comparison with the default call.

All pool the replicates, so variation between replicates makes them call balanced genes. The priors are not
symmetric in the two alleles: the models are run on the paternal share, as published, and the results are
then turned into strain B's share.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincinv, ndtr, ndtri

from trecase.experiment import Experiment, Flags, Floats
from trecase.frames import first_true
from trecase.likelihood import quadrature
from trecase.models.pvalues import adjust
from trecase.settings import Settings
from trecase.workers import Workers, chunks


class Estimate(NamedTuple):
    """One allele's share with its 95% interval, and the p-value or two-sided posterior tail at 1/2."""

    theta: Floats
    low: Floats
    high: Floats
    p: Floats

    def of_other_allele(self) -> "Estimate":
        return Estimate(1 - self.theta, 1 - self.high, 1 - self.low, self.p)


def weighted(share: Floats | float, by: Floats | float) -> Floats:
    """The share whose odds are the product of the odds of the two."""
    with np.errstate(invalid="ignore"):
        return np.divide(share * by, share * by + (1 - share) * (1 - by))


def binomial(y: Floats, x: Floats, *, test: str = "exact", null: float = 0.5) -> Estimate:
    """Test y out of y + x against the share `null`, which is also divided out of the estimate.

    `exact` doubles the smaller tail and has the Clopper-Pearson interval. `z` is the score test and has
    Wilson's. Counts may be fractional.
    """
    n = y + x
    if test == "exact":
        at_most = np.where(x > 0, betainc(x, y + 1, 1 - null), 1.0)
        at_least = np.where(y > 0, betainc(y, x + 1, null), 1.0)
        p = np.minimum(1, 2 * np.minimum(at_most, at_least))
        low = np.where(y > 0, betaincinv(y, x + 1, 0.025), 0.0)
        high = np.where(x > 0, betaincinv(y + 1, x, 0.975), 1.0)
    else:
        p = 2 * ndtr(-np.abs(y - n * null) / np.sqrt(n * null * (1 - null)))
        z = ndtri(0.975)
        centre, reach = y + z * z / 2, z * np.sqrt(y * x / n + z * z / 4)
        low, high = (np.clip((centre + side * reach) / (n + z * z), 0, 1) for side in (-1, 1))
    return Estimate(weighted(y / n, 1 - null), weighted(low, 1 - null), weighted(high, 1 - null), p)


def _integrate(kernel: Callable[..., quadrature.ThetaEstimate], columns: list[Floats]) -> Floats:
    posterior = kernel(*columns)
    return np.array([posterior.mean, posterior.low, posterior.high, posterior.tail])


@dataclass(frozen=True)
class PooledCross:
    """One cross as the published models see it: reads summed over replicates, by parent.

    The methods return strain B's share, and NaN for a gene that has no reads or is not `wanted`.
    """

    settings: Settings
    father_b: bool
    wanted: Flags
    y: Floats
    x: Floats
    replicates: Floats
    y_dna: Floats
    x_dna: Floats
    has_dna: bool

    @classmethod
    def of(
        cls, experiment: Experiment, rna: Flags, dna: Flags | None = None, wanted: Flags | None = None
    ) -> "PooledCross":
        """Pool the `rna` samples, which must share a father, and the `dna` controls."""
        directions = np.unique(experiment.father_b[rna])
        if len(directions) != 1:
            raise ValueError("`rna` must select samples of one cross direction")
        father_b = bool(directions[0])
        dna = np.zeros_like(rna) if dna is None else dna
        if experiment.settings.maternal_copies != 1:
            dna = dna & (experiment.father_b == father_b)  # the other direction has the opposite dose
        hemizygous = (experiment.kind == "x")[:, None] & experiment.male
        measured = ~np.isnan(experiment.a + experiment.b) & ~hemizygous
        by_parent = (experiment.b, experiment.a) if father_b else (experiment.a, experiment.b)
        y, x, y_dna, x_dna = (
            reads.sum(axis=1, where=measured & samples) for samples in (rna, dna) for reads in by_parent
        )
        wanted = y + x > 0 if wanted is None else wanted & (y + x > 0)
        replicates = (measured & rna).sum(axis=1, dtype=float)
        return cls(experiment.settings, father_b, wanted, y, x, replicates, y_dna, x_dna, bool(dna.any()))

    @property
    def dose(self) -> float:
        """Strain B's share of the genome's copies."""
        paternal = 1 / (1 + self.settings.maternal_copies)
        return paternal if self.father_b else 1 - paternal

    @property
    def dna_share(self) -> Floats:
        """Strain B's share of the DNA reads."""
        with np.errstate(invalid="ignore"):
            return (self.y_dna if self.father_b else self.x_dna) / (self.y_dna + self.x_dna)

    @property
    def by_strain(self) -> tuple[Floats, Floats]:
        """The reads of strain B, and of A."""
        return (self.y, self.x) if self.father_b else (self.x, self.y)

    def binomial(self) -> Estimate:
        b, a = self.by_strain
        which, counts = pd.factorize(np.where(self.wanted, b + 1j * a, 1))  # many genes have the same counts
        estimate = binomial(counts.real, counts.imag, test=self.settings.binomial_test, null=self.dose)
        return Estimate(*np.where(self.wanted, np.array(estimate)[:, which], np.nan))

    def pg_fixed(self, expected: Floats | float) -> Estimate:
        """`expected` is strain B's share without imbalance. At 0 or 1 theta is not identified."""
        q = np.broadcast_to(expected if self.father_b else 1 - expected, self.y.shape)
        kernel = partial(quadrature.pg_fixed, priors=quadrature.PRIORS[self.settings.pg_priors])
        return self._fit(kernel, self.wanted & (q > 0) & (q < 1), self.y, self.x, self.replicates, q)

    def pg_random(self) -> Estimate:
        kernel = partial(quadrature.pg_random, priors=quadrature.PRIORS[self.settings.pg_priors])
        return self._fit(kernel, self.wanted, self.y, self.x, self.replicates, self.y_dna, self.x_dna)

    def nb(self) -> Estimate:
        return self._fit(quadrature.negative_binomial, self.wanted, self.y, self.x, self.y_dna, self.x_dna)

    def _fit(self, kernel: Callable[..., quadrature.ThetaEstimate], genes: Flags, *columns: Floats) -> Estimate:
        values, rows = np.full((4, len(genes)), np.nan), np.flatnonzero(genes)
        rows = rows[np.argsort((self.y + self.x)[rows], kind="stable")]  # genes of like depth share most of the work
        if len(rows):
            parts = [[column[rows[part]] for column in columns] for part in chunks(len(rows))]
            values[:, rows] = np.hstack(Workers(self.settings).map(partial(_integrate, kernel), parts))
        return Estimate(*values) if self.father_b else Estimate(*values).of_other_allele()


def published_models(experiment: Experiment, rna: Flags, dna: Flags, expected: Floats) -> pd.DataFrame:
    """Every published model that the data allow, for one cross. One row per gene, in order.

    Args:
        rna, dna: masks of samples. The DNA may be of either direction, or there may be none.
        expected: strain B's share without imbalance, for `pg_fixed`; NaN for a gene not to be tested.

    Returns:
        `theta`, `low`, `high`, `p` and `fdr` under the prefixes `binomial_`, `pg_half_` and `pg_fixed_`;
        with DNA, `nb_` and `pg_random_`; with DNA and a bias table, `pg_dna_` (the DNA's share as a fixed
        q). `binomial_` and `pg_half_` assume no bias, but do allow for `maternal_copies`.
        `published_status` is `ok`, `no_reads`, `not_tested` or `q_degenerate` (a fixed q of 0 or 1 leaves
        `pg_fixed_` empty). `published_flags` marks `one_allele` and `no_dna_reads`.
    """
    if np.any((expected < 0) | (expected > 1)):
        raise ValueError("`expected` must lie between 0 and 1")
    cross = PooledCross.of(experiment, rna, dna, ~np.isnan(expected))
    models = {
        "binomial": cross.binomial(),
        "pg_half": cross.pg_fixed(cross.dose),
        "pg_fixed": cross.pg_fixed(expected),
    }
    if cross.has_dna:
        models |= {"nb": cross.nb(), "pg_random": cross.pg_random()}
        if experiment.genes["bias"].notna().any():
            models["pg_dna"] = cross.pg_fixed(cross.dna_share)
    table = {
        f"{model}_{name}": values
        for model, estimate in models.items()
        for name, values in (estimate._asdict() | {"fdr": adjust(estimate.p)}).items()
    }
    reasons = {"no_reads": cross.y + cross.x == 0, "not_tested": ~cross.wanted, "q_degenerate": expected % 1 == 0}
    status = first_true(reasons, "ok")
    one_allele = cross.wanted & (cross.y * cross.x == 0)
    no_dna = cross.wanted & cross.has_dna & (cross.y_dna + cross.x_dna == 0)
    flags = np.array(["", "one_allele", "no_dna_reads", "one_allele,no_dna_reads"], object)[one_allele + 2 * no_dna]
    return pd.DataFrame(table | {"published_status": status, "published_flags": flags})
