"""The programs, settings and run folders of version 0.1.0 still work. Do not edit the programs."""

import inspect
import json
import subprocess
import sys

import pytest

from run.support import contents, trecase_here, write_notebook
from trecase import bundled
from trecase.mapping import simulate_bias
from trecase.settings import Settings
from trecase.settings.file import read_settings

README = """
import trecase

experiment = trecase.load("params/example.yaml")
samples = trecase.check(experiment)  # mix-ups, X-inactivation skew, maternal tissue
genes = trecase.fit(experiment)  # imprinting, strain effects, cis and trans
regions = trecase.imbalance(experiment)  # allelic imbalance, corrected for mapping bias
"""
RESULTS = """
import trecase

genes = trecase.fit(trecase.load("params/example.yaml"))
strong = genes.query("imprinting in ['maternal', 'paternal'] and parent_min_effect_fdr <= 0.05")
print(strong[["gene", "imprinting", "parent_log2fc_low", "parent_log2fc_high"]])
"""
LIBRARY = """
import matplotlib.pyplot as plt
import pandas as pd

import trecase
from trecase.notebook.explorer import gene_explorer
from trecase.plots import gene, imprinting
from trecase.tables.levels import split

experiment = trecase.load("params/example.yaml")
checked, fitted = trecase.check(experiment), trecase.fit(experiment)

level = split(experiment, checked, fitted)[0]  # one for each level of split_by
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
imprinting.reciprocal_shares(level, ax=left)
gene.gene_share(experiment, checked, "Xist", ax=right)
figure.savefig("figure.pdf")

gene_explorer(experiment, checked, fitted)  # a widget, as the last line of a cell

tables = {name: pd.read_csv(f"data/{name}.tsv", sep="\\t") for name in ("counts", "samples", "genes")}
from_frames = trecase.load(tables | {"fdr": 0.1})
"""
OWN_NOTEBOOK = """
from trecase.notebook import Step

step = Step(globals())
paternal = step.fitted.query("imprinting == 'paternal'")
step.save("my_genes", paternal)
with step.figure("my_figure", "Each dot is a paternal gene.", front=True) as ax:
    ax.scatter(paternal["mean_total"], paternal["parent_log2fc"])
step.conclude(f"{len(paternal)} genes are paternal.")
"""
PLANNER = """
from pathlib import Path
from trecase.settings import Settings
from trecase.simulation import realistic_genome
from trecase.studies.planner_check import from_simulated_pilot
from trecase.studies.planner_plan import read_plan
from trecase.workers import Workers

plan = read_plan(size="full", replicates=[2, 4], depths=[10, 40], parent_effect=0.6, strain_effect=0.55)
for pilot in (3, 10), (2, 3):  # replicates, million reads
    print(from_simulated_pilot(plan, realistic_genome(15_000), pilot, Path("pilot"), Workers(Settings())))
"""
#: Every key, as a run's `provenance.json` has them.
SETTINGS = {
    **{name: str(bundled.ROOT / "data" / f"{name}.tsv") for name in ("counts", "samples", "genes", "known_imprinted")},
    **json.loads("""{
    "strains": ["CAST", "WSB"], "columns": {}, "alleles": {}, "vcf": null, "vcf_samples": {}, "snp_spacing": 500,
    "transcripts": null, "strandedness": "auto", "bias": null, "maternal_tissue": null, "method": "moderated",
    "calibration": "permutation", "null_statistics": 200000, "parsimonious": false, "tests": [], "maternal_copies": 1,
    "covariates": [], "split_by": null, "keep_samples": [], "min_total": 50.0, "min_allelic": 5.0, "min_effect": 0.7,
    "near_balance": 0.65, "fdr": 0.05, "seed": 0, "pg_priors": "paper", "binomial_test": "exact",
    "bias_grid": [0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65], "threads": null, "scheduler": null, "notebooks": []
    }"""),
}
FIGURES = {
    "samples": "library_sizes allelic_share strain_share clustering components",
    "xce": "skew x_genes",
    "effects": "dispersion strain_shares cis_trans",
    "calibration": "mock_qq histogram calibrated_qq against_permutations gc_response with_and_without_gc",
    "imprinting": "reciprocal_shares top_genes genome_map maternal_tissue",
    "gene": "gene_share gene_totals",
    "bias": "distribution table_against_dna assignment_error calls holding calls_by_model "
    "theta_against_theta filtering",
}


def python(program, folder):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manuals_programs(tmp_path):
    bundled.make_working_copy(tmp_path)
    printed = python(README + RESULTS + LIBRARY, tmp_path)
    assert min(printed.count(" maternal "), printed.count(" paternal ")) > 5
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_the_planners_program_at_a_smaller_size(tmp_path):
    program = PLANNER
    for full, small in {'"full"': '"quick"', "[2, 4]": "[2]", "[10, 40]": "[10]", ", (2, 3):": ",:"}.items():
        program = program.replace(full, small)
    printed = python("import pandas; pandas.set_option('display.max_columns', None)" + program, tmp_path)
    assert {"parent", "strain"} <= set(printed.split())


def test_the_documented_figures_and_the_bias_simulation_keep_their_names():
    from trecase import plots

    for module, names in FIGURES.items():
        assert all("ax" in inspect.signature(getattr(getattr(plots, module), x)).parameters for x in names.split())
    inspect.signature(simulate_bias).bind("A.fa", "B.fa", read_length=100, gtf="genes.gtf", output="bias.tsv")


def test_a_settings_file_with_every_key(tmp_path):
    (tmp_path / "old.yaml").write_text(json.dumps(SETTINGS))
    assert read_settings(tmp_path / "old.yaml") == read_settings(bundled.EXAMPLE)
    assert set(SETTINGS) <= set(Settings.model_fields)


def test_a_run_folder_is_kept_by_its_notebooks_and_replaced_by_a_run(execute, tmp_path):
    output = tmp_path / "run"
    files = ["index.html", "results/genes.tsv", "results/samples.tsv", "figures/surest_genes.svg", "notebooks/my.ipynb"]
    for name in files:
        (output / name).parent.mkdir(exist_ok=True)
        (output / name).write_text("old")
    given = {key: SETTINGS[key] for key in ("counts", "samples", "genes", "strains")} | {"output": ".."}
    blank = "".join(f"{key} = None\n" for key in ("settings_file", "output", *SETTINGS))
    injected = "# Parameters\n" + "".join(f"{key} = {value!r}\n" for key, value in given.items())
    notebook = write_notebook(output / files[-1], blank, injected, OWN_NOTEBOOK)
    record = {"format": 1, "settings": SETTINGS, "fingerprint": "0" * 64, "versions": {"trecase": "0.1.0"}}
    (output / "provenance.json").write_text(json.dumps(record | {"files": files}))

    before = contents(output)
    assert "genes are paternal" in json.dumps(execute(notebook, notebook.with_name("again.ipynb")))
    assert {name: contents(output)[name] for name in before} == before
    assert (output / "rerun" / "results" / "my_genes.tsv").is_file()

    done = trecase_here("run", bundled.EXAMPLE, "--output", output)
    assert done.returncode == 0, done.stderr
    assert set(files) - set(contents(output)) == {"figures/surest_genes.svg", "notebooks/my.ipynb"}
    assert (output / "results" / "applied.json").is_file()
