"""The analyses of a whole experiment. Each runs the stages that it needs."""

from dataclasses import replace
from functools import partial

import pandas as pd

from trecase.columns import MAIN_EFFECTS
from trecase.errors import InputError
from trecase.experiment import Experiment
from trecase.records import Calls
from trecase.samples.checks import Checked, check_samples
from trecase.samples.estimates import Estimates, estimate_samples
from trecase.workers import Workers

# The modules that fit genes are imported where they are used: they load numba, which the checks can do without.


def check(experiment: Experiment) -> pd.DataFrame:
    """A row per row of the sheet: whether it is used, what is wrong with it, and what is estimated for it."""
    return estimate_samples(check_samples(experiment)).table


def fit(experiment: Experiment | Checked) -> pd.DataFrame:
    """A row per gene and level: effects, tests and calls."""
    return _calls(_checked(experiment)).table


def compare(experiment: Experiment | Checked) -> pd.DataFrame:
    """A row per gene: where it is imprinted among the levels of `split_by`, and whether they differ."""
    checked = _checked(experiment)
    levels = _calls(checked).levels if len(checked.levels) > 1 else None
    if levels is None:
        raise InputError("There are no levels to compare: set `split_by` to a column with two or more values.")
    return levels


def imbalance(experiment: Experiment | Checked, *, published: bool = True, no_reads: bool = True) -> pd.DataFrame:
    """A row per gene, level and cross: strain B's share, corrected for bias, by the default and published models.

    Without `no_reads`, the rows of that `status` are left out, as in `imbalance.tsv`.
    Given the result of `check_samples`, it does not check the samples again.
    """
    from trecase.models.imbalance.table import imbalance_table

    checked = _checked(experiment)
    experiment = checked.experiment.with_settings(method="moderated", parsimonious=False)
    if experiment.settings != checked.experiment.settings:
        checked = replace(checked, experiment=experiment)
    levels = estimate_samples(checked).usable()
    table = partial(imbalance_table, published=published, no_reads=no_reads)
    return experiment.by_level(Workers(experiment.settings).each(table, levels))


def mock_crosses(experiment: Experiment | Checked, *, most: int = 3) -> pd.DataFrame:
    """The `parent` test in up to `most` splits of each cross direction, where no imprinting can exist.

    Given the result of `check_samples`, it does not check the samples again.
    """
    from trecase.models import mock

    checked = _checked(experiment)
    levels = estimate_samples(checked).usable()
    tables = Workers(checked.experiment.settings).each(partial(mock.mock_crosses, most=most), levels)
    return checked.experiment.by_level(tables)


def x_escape(estimates: Estimates) -> pd.DataFrame:
    """The columns of `fit` on escape from X inactivation, which need no fit of the other genes."""
    from trecase.models.escape import escape, x_inactivation
    from trecase.models.table import gene_table

    levels = {}
    for name, study in estimates.levels.items():
        results = escape(study)
        levels[name] = {
            "x_inactivation": x_inactivation(results, study.experiment.settings.fdr),
            **{f"escape_{part}": results["escape", part] for part in ("p", "fdr")},
            "mean_allelic": study.mean_allelic,
        }
    return gene_table(estimates.checked.experiment, levels, levels.values())


def fit_without_gc(checked: Checked) -> pd.DataFrame:
    """The main tests of `fit`, had the genes no GC content."""
    from trecase.models.fits import fit_genes

    experiment = checked.experiment
    plain = replace(experiment, genes=experiment.genes.assign(gc=float("nan")))
    tests = [test for test in MAIN_EFFECTS if test in (experiment.settings.tests or MAIN_EFFECTS)]
    columns = [f"{test}_{part}" for test in MAIN_EFFECTS for part in ("p", "fdr")]
    estimates = estimate_samples(replace(checked, experiment=plain.with_settings(tests=tests)))
    levels = {name: replace(study, sizes=()) for name, study in estimates.levels.items()}
    fitted = fit_genes(replace(estimates, levels=levels)).table
    return fitted[[*filter(None, ["gene", plain.settings.level_column]), *columns]]


def _calls(checked: Checked) -> Calls:
    from trecase.models.calls import call_genes
    from trecase.models.fits import fit_genes

    return call_genes(fit_genes(estimate_samples(checked)))


def _checked(experiment: Experiment | Checked) -> Checked:
    return experiment if isinstance(experiment, Checked) else check_samples(experiment)
