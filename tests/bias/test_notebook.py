"""Which parts of 06_bias appear for which input. The cells run in this process, which is quicker."""

import json
from dataclasses import replace

import numpy as np
import pytest

from shared_data import ROOT, needs_shared
from trecase.simulation import draw_counts, realistic_genome, sample_sheet, write_experiment

ALWAYS = {"imbalance", "bias_ranges", "models", "theta_1"}


def figures(folder, **parameters):
    names = {}
    for cell in json.loads((ROOT / "notebooks/06_bias.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
            if "parameters" in cell["metadata"].get("tags", []):
                names.update(parameters, output=folder)
    return {path.stem for path in folder.glob("figures/*")}


def test_every_part_appears_with_dna_parents_and_a_table(tmp_path):
    genome = realistic_genome(200).assign(bias=np.resize([0.5, 0.5, 0.35, 0.6], 200), ambiguity=0.0)
    genome[["gene", "bias", "ambiguity"]].to_csv(tmp_path / "bias.csv", index=False)
    files = write_experiment(draw_counts(genome, sample_sheet(3, 3, inbreds=2, dna=2)), tmp_path)
    found = figures(tmp_path / "out", bias=str(tmp_path / "bias.csv"), **files)
    assert found == ALWAYS | {"bias", "table_against_dna", "assignment_error", "filtering"}


def test_totals_alone_end_the_notebook_with_a_sentence(tmp_path, capsys):
    experiment = draw_counts(realistic_genome(50), sample_sheet(3, 3))
    files = write_experiment(replace(experiment, a=experiment.a * np.nan, b=experiment.b * np.nan), tmp_path)
    assert not figures(tmp_path / "out", **files)
    assert "No gene has allele-specific RNA reads" in capsys.readouterr().out


@needs_shared
@pytest.mark.parametrize(
    ("name", "more"), [("tewhey", {"bias"}), ("boatwright", {"assignment_error", "filtering", "theta_2"})]
)
def test_published_sets(tmp_path, name, more):
    assert figures(tmp_path, settings_file=str(ROOT / f"params/published/{name}.yaml")) == ALWAYS | more
