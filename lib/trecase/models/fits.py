"""The stage that fits every gene, by either method, and says why whatever is missing is missing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from trecase.columns import EFFECTS, TESTS
from trecase.experiment import Flags, Floats
from trecase.frames import first_true
from trecase.models.artefacts import Artefacts
from trecase.models.between import Angles, between_levels
from trecase.models.eligibility import Eligibility
from trecase.models.escape import escape, x_inactivation
from trecase.models.moderated.method import Moderated
from trecase.models.paper.method import Paper
from trecase.models.pvalues import adjust
from trecase.models.results import GeneResults, PackedResults
from trecase.models.table import fit_columns, gene_table
from trecase.records import Applied, FitRecord
from trecase.samples.estimates import Estimates
from trecase.samples.study import Study
from trecase.workers import Workers

_ON_ALLELES = {
    "imprinting",
    *(name for name, test in TESTS.items() if test.on_alleles),
    *(name for name, effect in EFFECTS.items() if effect.on_alleles),
}


class Method(Protocol):
    """A way to test genes. Its `Study` has the per-sample estimates that it uses."""

    tests_escapees: bool  # a gene that escapes X inactivation keeps its allelic tests

    def eligible(self, study: Study) -> Eligibility: ...

    def fit(self, study: Study, usable: Eligibility) -> tuple[GeneResults, Artefacts, FitRecord]:
        """Every test's `stat`, `df` and `p`, every effect, and the `plain_p` and `p` of `imprinting`."""


METHODS: dict[str, Method] = {"moderated": Moderated(), "paper": Paper()}


@dataclass(frozen=True, eq=False)
class LevelFit:
    """One level's results. `untested_alleles` has, for each reason, the genes whose allelic tests were dropped."""

    study: Study
    usable: Eligibility
    results: GeneResults
    artefacts: Artefacts
    status: np.ndarray
    untested_alleles: dict[str, Flags]
    record: FitRecord


@dataclass(frozen=True, eq=False)
class Fits:
    """The effects and tests of every gene, by level of `split_by`."""

    estimates: Estimates
    levels: dict[str, LevelFit]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per gene and level: `genes.tsv` without the calls."""
        columns = (fit_columns(level) | self.between for level in self.levels.values())
        return gene_table(self.estimates.checked.experiment, self.levels, columns)

    @cached_property
    def between(self) -> dict[str, Floats]:
        """The tests between the levels."""
        return between_levels(list(self.levels.values()), self.parent_angles) if len(self.levels) > 1 else {}

    @cached_property
    def parent_angles(self) -> Angles:
        return Angles.of(list(self.levels.values()), "parent")

    @cached_property
    def applied(self) -> dict[str, Applied]:
        return {name: replace(x, fit=self.levels[name].record) for name, x in self.estimates.applied.items()}


def fit_genes(estimates: Estimates) -> Fits:
    """Fit and test every gene, by the settings' `method`."""
    fit = _fit_and_pack if len(estimates.levels) > 1 else fit_level
    return Fits(estimates, Workers(estimates.checked.experiment.settings).each(fit, estimates.usable()))


def _fit_and_pack(study: Study) -> LevelFit:
    level = fit_level(study)
    return replace(level, results=PackedResults(level.results))


def fit_level(study: Study) -> LevelFit:
    settings = study.experiment.settings
    method = METHODS[settings.method]
    usable = method.eligible(study)
    results, artefacts, record = method.fit(study, usable)
    results.absorb(escape(study))

    failed = (usable.model != "") & np.isnan(results["model", "loglik"])
    for test in TESTS:
        failed |= (results[test, "df"] > 0) & np.isnan(results[test, "p"])
    escapes = usable.alleles & (x_inactivation(results, settings.fdr) == "escapes") & (not method.tests_escapees)
    untested = {
        "allele-specific reads in one cross direction only": usable.one_sided,
        "escapes X inactivation": escapes,
    }
    results.blank(failed)
    results.blank(usable.one_sided | escapes, _ON_ALLELES)
    tests = tuple(test for test in TESTS if np.isfinite(results[test, "p"]).any())
    for test in tests:
        results[test, "fdr"] = adjust(results[test, "p"])

    tested = np.any([np.isfinite(results[test, "p"]) for test in TESTS], axis=0)
    reasons = {"ok": tested, "the fit did not converge": failed, **untested}
    status = first_true(reasons, "this design allows no test of the gene's counts")
    status = np.where(usable.model == "", usable.reason, status)
    counts = tuple(name for name, genes in (("totals", usable.totals), ("alleles", usable.alleles)) if genes.any())
    return LevelFit(study, usable, results, artefacts, status, untested, replace(record, tests=tests, counts=counts))
