"""The example studies in data/. Run `python -m trecase.simulation.example [FOLDER]` to write them."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from trecase.experiment import Experiment
from trecase.simulation import draw_counts, draw_tissues, realistic_genome, sample_sheet, write_experiment
from trecase.simulation.mixups import thin

SEED = 2014
_CLUSTERS = {"2": 4, "6": 4, "7": 8, "12": 5, "17": 4}  # chromosome: imprinted neighbours
_LONE_IMPRINTED = 5
_TISSUES = ("brain", "heart", "liver", "kidney", "muscle")
#: A pattern, its number of genes, and the sign of their effect in each tissue, before the tissues are shuffled.
_PLANTED = (
    ("everywhere", 20, (1, 1, 1, 1, 1)),
    ("some_levels", 8, (1, 1, 1, 0, 0)),
    ("some_levels", 6, (1, 0, 0, 0, 0)),
    ("switches", 4, (1, 1, 1, 1, -1)),
)


def example_genome(rng: np.random.Generator) -> pd.DataFrame:
    """1,500 genes with every effect that the notebooks look for."""
    genome = realistic_genome(1_400, x=84, y=6, mitochondrial=10, seed=SEED)
    size, chrom = len(genome), genome["chrom"]
    autosomal = chrom.str.isdigit().to_numpy()

    def some(share: float, spread: float) -> np.ndarray:
        return np.where(autosomal & (rng.random(size) < share), rng.normal(0, spread, size), 0.0)

    length = genome["end"] - genome["start"]
    genome = genome.assign(
        gene=np.where(genome["gene"] == "Xist", "Xist", [f"Sim{i + 1:04d}" for i in range(size)]),
        start=genome.groupby("chrom")["start"].transform(np.sort),
        gc=rng.beta(30, 32, size).round(3),
        b1=0.0,
        trans=some(0.15, 0.6),
        dominance=some(0.05, 0.4),
        sex=some(0.05, 0.5),
        bias=expit(some(0.1, 0.5)),
    )
    _imprint(genome, rng)
    genome.loc[rng.choice(np.flatnonzero(chrom == "X")[1:], 5, replace=False), "escape"] = rng.uniform(0.4, 0.9, 5)
    genome.loc[genome["gene"] == "Xist", ["mean", "allelic_share", "b0"]] = [4_000, 0.4, 0.0]
    genome.loc[chrom == "MT", "mean"] *= 10
    return genome.assign(end=genome["start"] + length)


def _imprint(genome: pd.DataFrame, rng: np.random.Generator) -> None:
    """Imprint runs of neighbours, drawn close together, and a few lone genes."""
    imprinted = []
    for chrom, size in _CLUSTERS.items():
        rows = np.flatnonzero(genome["chrom"] == chrom)
        run = rows[rng.integers(len(rows) - size) :][:size]
        genome.loc[run, "start"] = genome["start"].iloc[run[0]] + 60_000 * np.arange(size)
        imprinted += list(run)
    elsewhere = genome["chrom"].str.isdigit() & ~genome["chrom"].isin(list(_CLUSTERS))
    imprinted += list(rng.choice(np.flatnonzero(elsewhere), _LONE_IMPRINTED, replace=False))
    strength = np.exp(rng.uniform(np.log(0.8), np.log(6), len(imprinted)))
    genome.loc[imprinted, "b1"] = strength * rng.permutation(np.resize([-1, 1], len(imprinted)))


def example_study(genome: pd.DataFrame, rng: np.random.Generator) -> tuple[Experiment, pd.DataFrame]:
    """The study as labelled, and the true sheet. `CxW_F4` really has a WSB mother."""
    sheet = sample_sheet(3, 3, inbreds=2, sexes="FM", dna=3, strains=("CAST", "WSB"), skew=0.7, seed=SEED)
    sheet["sample"] = sheet["sample"].str.replace("CAST", "C").str.replace("WSB", "W")
    planted = sheet.iloc[[3]].assign(sample="CxW_F4", depth=1.0, true_tau=0.33)
    sheet = pd.concat([sheet.iloc[:3], planted, sheet.iloc[3:]], ignore_index=True)
    sheet["gc_slope"] = rng.normal(0, 1.5, len(sheet))
    study = draw_counts(genome, sheet.drop(columns="gc_slope"), misassignment=0.003, seed=SEED)
    efficiency = np.exp(np.outer(genome["gc"] - 0.5, sheet["gc_slope"]))
    study = thin(study, np.minimum(0.6 * efficiency, 1), rng)
    labels = study.samples.copy()
    labels.loc[3, ["mother", "father"]] = ["CAST", "WSB"]
    return replace(study, samples=labels), sheet


def _truth(genome: pd.DataFrame) -> pd.DataFrame:
    effects = {"strain": "b0", "trans": "trans", "parent": "b1", "dominance": "dominance", "sex": "sex"}
    return genome[["gene", "chrom"]].assign(
        imprinting=np.select([genome["b1"] < 0, genome["b1"] > 0], ["maternal", "paternal"], ""),
        **{f"{name}_log2fc": genome[column] / np.log(2) for name, column in effects.items()},
        bias=genome["bias"],
        escape=genome["escape"],
    )


def _known(truth: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Two thirds of the imprinted genes, and six that are imprinted only in other tissues."""
    imprinted = truth["imprinting"] != ""
    others = truth[~imprinted & truth["chrom"].str.isdigit()].sample(6, random_state=rng)
    listed = [
        truth[imprinted].sample(20, random_state=rng),
        others.assign(imprinting=["maternal", "paternal"] * 3),
    ]
    return pd.concat(listed).sort_index()[["gene", "imprinting"]].rename(columns={"imprinting": "parent"})


def tissue_study(rng: np.random.Generator) -> tuple[Experiment, pd.DataFrame]:
    """Five tissues of four animals, and each gene's true pattern and parent effects."""
    genome = realistic_genome(800, seed=SEED)
    genome["gene"] = [f"Sim{i + 1:04d}" for i in range(len(genome))]
    planted = [(pattern, rng.permutation(signs)) for pattern, genes, signs in _PLANTED for _ in range(genes)]
    rows = rng.choice(len(genome), len(planted), replace=False)
    sizes = np.exp(rng.uniform(np.log(0.6), np.log(5), len(rows))) * np.resize([-1, 1], len(rows))
    effects, patterns = np.zeros((len(genome), len(_TISSUES))), np.full(len(genome), "", object)
    effects[rows] = [size * signs for size, (_, signs) in zip(sizes, planted, strict=True)]
    effects *= rng.lognormal(0, 0.2, effects.shape)
    patterns[rows] = [pattern for pattern, _ in planted]
    sheet = sample_sheet(2, 2, strains=("B6", "CAST"), seed=SEED).assign(sample=["BxC_1", "BxC_2", "CxB_1", "CxB_2"])
    study = draw_tissues(genome, sheet, effects, correlation=0.3, seed=SEED)
    tissue, animal = np.repeat(_TISSUES, len(sheet)), np.tile(sheet["sample"], len(_TISSUES))
    samples = study.samples.assign(sample=list(map("{}_{}".format, tissue, animal)), tissue=tissue, individual=animal)
    truth = pd.DataFrame(effects / np.log(2), columns=[f"parent_log2fc_{name}" for name in _TISSUES])
    return replace(study, samples=samples), genome[["gene"]].assign(pattern=patterns).join(truth)


def write_example(folder: Path) -> None:
    """Write the examples' input tables and their truth."""
    rng = np.random.default_rng(SEED)
    genome = example_genome(rng)
    study, sheet = example_study(genome, rng)
    write_experiment(study, folder)
    truth = _truth(genome)
    has_skew = study.f1 & study.rna & ~study.male
    tissues, tissue_truth = tissue_study(np.random.default_rng(SEED))
    write_experiment(tissues, folder / "tissues")
    tables = {
        "tissues/truth": tissue_truth,
        "known_imprinted": _known(truth, rng),
        "truth": truth,
        "truth_samples": sheet[["sample", "mother", "father", "gc_slope"]].assign(
            tau=sheet["true_tau"].where(has_skew)
        ),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False, float_format="%.3g")


if __name__ == "__main__":
    write_example(Path(sys.argv[1] if len(sys.argv) > 1 else "data"))
