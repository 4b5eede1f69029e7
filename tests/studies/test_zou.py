import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from rich.console import Console

from trecase import InputError
from trecase.models.calls import fit_and_call
from trecase.run.study import run_study
from trecase.samples.study import study_of
from trecase.settings import Settings
from trecase.studies import choose_size, zou
from trecase.workers import Workers

WORKERS = Workers(Settings(threads=1))


def test_means_follow_the_papers_equation_6():
    b0, b1 = 1.0, 0.5
    experiment = zou.simulate(zou.Scenario(), np.tile([b0, b1], (8_000, 1)), seed=1)
    per_read = experiment.total[::2].mean(axis=0) / experiment.samples["library_size"] / 1e-5
    expected = {
        "A x A": 1,
        "B x B": np.exp(b0),
        "A x B": (np.exp(b0) + np.exp(-b1)) / (1 + np.exp(-b1)),
        "B x A": (1 + np.exp(b0 - b1)) / (1 + np.exp(-b1)),
    }
    assert per_read.groupby(experiment.cross).mean().to_dict() == pytest.approx(expected, rel=0.02)


def test_simple_analysis_matches_statsmodels():
    experiment = zou.simulate(zou.Scenario(), np.tile([0.5, 0.5], (3, 1)), seed=2)
    found, f1, male = zou.paper_statistics(experiment)["Simple"], experiment.f1, experiment.male
    size, direction = (
        np.log(experiment.samples["library_size"]),
        experiment.father_b * 1.0 - experiment.mother_b,
    )

    def deviance(counts, family, by_sex, others=(), rows=slice(None)):
        columns = np.column_stack([x * sex for x in by_sex for sex in (male, ~male)] + list(others))
        return sm.GLM(counts[rows], columns[rows].astype(float), family).fit().deviance

    for gene in range(3):
        totals = experiment.total[gene], sm.families.Poisson()
        alleles = np.column_stack([experiment.b[gene], experiment.a[gene]]), sm.families.Binomial()
        full = deviance(*alleles, [1, direction], rows=f1)
        parent = deviance(*alleles, [1], rows=f1) - full
        strain = deviance(*alleles, [direction], rows=f1) - full
        strain += deviance(*totals, [1, f1, direction], [size])
        strain -= deviance(*totals, [1, f1, direction, experiment.mother_b & ~f1], [size])
        assert (found["parent"][0][gene], found["parent"][1]) == (pytest.approx(parent, rel=1e-3), 2)
        assert (found["strain"][0][gene], found["strain"][1]) == (pytest.approx(strain, rel=1e-3), 4)


def test_trecase_statistics_are_those_of_method_paper():
    experiment = zou.simulate(zou.Scenario(), np.tile([0.5, 1.0], (20, 1)), seed=3)
    table = fit_and_call(study_of(experiment.with_settings(method="paper", calibration="none")))
    for test, (statistics, df) in zou.paper_statistics(experiment)["TReCASE"].items():
        assert statistics == pytest.approx(table[f"{test}_stat"], abs=0.01)
        assert (table[f"{test}_df"] == df).all()


@pytest.mark.parametrize("generator", ["model", "library"])
def test_tables_have_the_papers_pattern(generator):
    size = zou.SIZES["quick"]._replace(tables=zou.Effort(1, 6_000, 400))
    cells = zou.tables(generator, size, WORKERS, seed=0)
    excess = zou.worst_excess(cells, 1e-2)
    assert max(excess["TReC"], excess["TReCASE"]) < 1.5
    assert cells["paper"].notna().sum() == 6 * (9 + 5)
    if generator == "model":
        power = cells.query("table == 'power' and method in ['TReC', 'TReCASE']")
        assert ((power["rate"] - power["paper"]).abs() < 0.04 + 3 * power["se"]).all()
    else:
        assert excess["Simple"] > 5


def test_library_preparation_keeps_sizes_and_ratios_but_adds_noise():
    molecules, reads = (
        zou.simulate(zou.Scenario(generator=name), np.tile([1.0, 0.0], (3_000, 1)), seed=4)
        for name in ("model", "library")
    )
    assert reads.total.sum(axis=0) == pytest.approx(molecules.total.sum(axis=0), rel=0.01)
    assert reads.b.sum() / reads.a.sum() == pytest.approx(molecules.b.sum() / molecules.a.sum(), rel=0.03)
    assert (reads.a + reads.b <= reads.total).all()
    assert np.log(reads.total.mean(axis=1) / molecules.total.mean(axis=1)).std() > 0.7


def test_results_do_not_depend_on_the_workers():
    found = [
        zou.rates([zou.Scenario(2, 1)], [(1.0, 1.0)], zou.Effort(3, 200, 10), Workers(Settings(threads=n)), 5)
        for n in (1, 2)
    ]
    pd.testing.assert_frame_equal(*found)


def test_unknown_size_is_refused():
    with pytest.raises(InputError, match="`quick` or `full`"):
        choose_size(zou.SIZES, "large")


@pytest.mark.slow
def test_notebook_runs_at_quick_size(tmp_path):
    page = run_study("zou", tmp_path / "zou", {"threads": "1"}, Console(quiet=True))
    assert "Table 1: TReC and TReCASE are within" in page.read_text(encoding="utf-8")
    rates = pd.read_csv(page.parent / "results" / "zou_figure1.tsv", sep="\t").query("samples == 14")
    assert rates.query("method == 'TReCASE uncorrected'")["rate"].min() > 0.2
    assert rates.query("method == 'TReCASE'")["rate"].max() < 0.07
