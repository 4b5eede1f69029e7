"""Counts drawn from a genome and a sheet.

The expected expression is built from the biology, copy by copy, and shares no code with the design
matrices. That makes it an independent check of them.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from trecase.experiment import GENE_COLUMNS, SAMPLE_COLUMNS, Experiment, Floats, with_defaults
from trecase.likelihood.reference import draw_alleles, draw_totals
from trecase.settings import Settings

_HIDDEN = ["depth", "true_tau", "contamination", "litter", "noise", "reads_per_molecule"]


def draw_counts(
    genome: pd.DataFrame,
    sheet: pd.DataFrame,
    *,
    misassignment: float = 0.0,
    litter_noise: float = 0.0,
    shift: Floats | float = 0.0,
    seed: int = 0,
    **settings: Any,
) -> Experiment:
    """Draw a study from a `realistic_genome` and a `sample_sheet`.

    `misassignment` is the share of allele-specific reads that go to the wrong strain. `litter_noise` is the
    standard deviation that a litter shares, over that which a gene's dispersions give one sample. `shift` is added
    to strain B's log odds. `settings` become the experiment's; `maternal_copies` also shapes the counts.
    """
    rng = np.random.default_rng([seed, 3])
    empty = np.empty((len(genome), len(sheet)))
    experiment = Experiment(
        Settings(**settings),
        with_defaults(genome.filter(["gene", "chrom", "start", "end", "gc"]), GENE_COLUMNS),
        with_defaults(sheet.drop(columns=_HIDDEN, errors="ignore"), SAMPLE_COLUMNS),
        total=empty,
        a=empty,
        b=empty,
    )
    gene = {name: column.to_numpy()[:, None] for name, column in genome.items()}
    maternal, paternal = _expression(experiment, gene, sheet)
    both = maternal + paternal
    sheet = with_defaults(sheet, {"litter": experiment.cross, "noise": 1.0, "reads_per_molecule": 1.0})
    noise, copies = sheet["noise"].to_numpy(), sheet["reads_per_molecule"].to_numpy()
    litters = pd.factorize(sheet["litter"])[0]
    shared = litter_noise * np.random.default_rng([seed, 4]).normal(size=(2, len(genome), len(sheet)))[..., litters]
    mean = gene["mean"] * sheet["depth"].to_numpy() * both * np.exp(shared[0] * np.sqrt(gene["phi"]))
    total = draw_totals(rng, mean / copies, gene["phi"] * noise)
    reads = rng.binomial(total.astype(np.int64), gene["allelic_share"]).astype(float)
    share = (maternal * experiment.mother_b + paternal * experiment.father_b) / np.maximum(both, 1e-300)
    share = share * gene["bias"] / (share * gene["bias"] + (1 - share) * (1 - gene["bias"]))
    share = share + misassignment * (1 - 2 * share)
    if litter_noise or np.any(shift):
        share = expit(logit(share) + shift + shared[1] * np.sqrt(4 * gene["rho"]) * experiment.rna)
    b = draw_alleles(rng, reads, share, np.where(experiment.rna, gene["rho"], gene["rho_dna"]) * noise)
    molecules = np.array([reads - b, b, total - reads])
    a, b, unassigned = np.where(copies > 1, rng.poisson(molecules * copies), molecules)
    return replace(experiment, total=a + b + unassigned, a=a, b=b)


def draw_tissues(
    genome: pd.DataFrame,
    sheet: pd.DataFrame,
    effects: Floats,
    *,
    correlation: float = 0,
    seed: int = 0,
    **settings: Any,
) -> Experiment:
    """The sheet's animals in a tissue for each column of `effects`, split by the column `tissue`: T1, T2 and so on.

    `correlation` is the part of a gene's variance between animals that all the tissues of one animal share.
    """
    rng = np.random.default_rng([seed, 12])
    animal = rng.normal(size=(len(genome), len(sheet))) * np.sqrt(4 * correlation * genome[["rho"]].to_numpy())
    genome = genome.assign(rho=genome["rho"] * (1 - correlation))
    parts = [
        draw_counts(genome.assign(b1=b1), sheet, shift=animal, seed=int(rng.integers(2**31)), **settings)
        for b1 in effects.T
    ]
    samples = pd.concat([x.samples.assign(tissue=f"T{k}") for k, x in enumerate(parts, 1)], ignore_index=True)
    total, a, b = np.concatenate([[part.total, part.a, part.b] for part in parts], axis=2)
    samples["sample"] = samples["tissue"] + "_" + samples["sample"]
    whole = replace(parts[0], samples=samples, total=total, a=a, b=b)
    return whole.with_settings(split_by="tissue")


def _copies(experiment: Experiment) -> tuple[Floats, Floats]:
    """The dose of the maternal and the paternal copy in DNA."""
    kind, male = experiment.kind[:, None], experiment.male
    dose = experiment.settings.maternal_copies / (experiment.settings.maternal_copies + 1)
    maternal_only = (kind == "organelle") | ((kind == "x") & male)
    return (
        np.select([maternal_only, kind == "y"], [1.0, 0.0], dose),
        np.select([maternal_only, kind == "y"], [0.0, male * 1.0], 1 - dose),
    )


def _expression(experiment: Experiment, gene: dict[Any, Floats], sheet: pd.DataFrame) -> tuple[Floats, Floats]:
    """The expected reads from each copy, relative to the gene's mean."""
    maternal_dna, paternal_dna = _copies(experiment)
    mother_b, father_b, male = experiment.mother_b, experiment.father_b, experiment.male
    xist = experiment.xist[:, None]
    tau = np.where(xist, 1 - sheet["true_tau"].to_numpy(), sheet["true_tau"].to_numpy())
    female_x = (experiment.kind == "x")[:, None] & ~male
    maternal = np.where(female_x, tau + (1 - tau) * gene["escape"], maternal_dna)
    paternal = np.where(female_x, 1 - tau + tau * gene["escape"], paternal_dna)
    level = np.exp(
        gene["trans"] * ((mother_b * 1.0 + father_b) / 2 - 0.5)
        + gene["dominance"] * experiment.f1
        + gene["sex"] * (0.5 - male)
        + gene["direction"] * (father_b * 0.5 - mother_b * 0.5)
    ) / np.cosh(gene["b1"] / 2)
    level = np.where(xist & male, 0.0, level)
    cis_maternal, cis_paternal = (np.exp(gene["b0"] * (is_b - 0.5)) for is_b in (mother_b, father_b))
    foreign = sheet["contamination"].to_numpy() * (experiment.kind != "y")[:, None]
    maternal = cis_maternal * ((1 - foreign) * maternal * level * np.exp(-gene["b1"] / 2) + foreign * gene["in_mother"])
    paternal = cis_paternal * (1 - foreign) * paternal * level * np.exp(gene["b1"] / 2)
    return np.where(experiment.rna, maternal, maternal_dna), np.where(experiment.rna, paternal, paternal_dna)


def write_experiment(experiment: Experiment, folder: Path) -> dict[str, str]:
    """Write the long count table, the sheet and the genes. Returns the settings that read them back."""
    folder.mkdir(parents=True, exist_ok=True)
    strain_a, strain_b = experiment.strains
    cells = pd.MultiIndex.from_product([experiment.genes["gene"], experiment.samples["sample"]])
    counts = {"total": experiment.total, strain_a: experiment.a, strain_b: experiment.b}
    tables = {
        "counts": pd.DataFrame(
            {name: x.ravel() for name, x in counts.items()}, index=cells, dtype="Int64"
        ).reset_index(),
        "samples": experiment.samples.drop(columns=["strain_a", "strain_b"]),
        "genes": experiment.genes[["gene", "chrom", "symbol", "start", "end", "gc"]],
    }
    paths = {name: folder / f"{name}.tsv" for name in tables}
    for name, table in tables.items():
        given = (table.notna() & (table != "")).any()
        table.loc[:, given].to_csv(paths[name], sep="\t", index=False)
    return {name: str(path) for name, path in paths.items()}
