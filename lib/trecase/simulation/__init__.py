"""Studies with a known truth: a genome and a sample sheet go in, an `Experiment` comes out.

The expected expression is built from the biology, copy by copy, and shares no code with the design
matrices. That makes it an independent check of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from trecase.experiment import GENE_COLUMNS, SAMPLE_COLUMNS, Experiment, Floats, with_defaults
from trecase.likelihood.reference import draw_alleles, draw_totals
from trecase.settings import Settings

_AUTOSOMES = 19
_HIDDEN = ["depth", "true_tau", "contamination", "litter", "noise", "reads_per_molecule"]


def realistic_genome(
    genes: int, *, x: int = 0, y: int = 0, mitochondrial: int = 0, heavy_tails: bool = False, seed: int = 0
) -> pd.DataFrame:
    """Draw `genes` autosomal genes, and others as asked. The first chrX gene is Xist.

    Half the genes have a cis effect and 1.5% of the autosomal ones are imprinted. With `heavy_tails`
    the log dispersions follow Student's t on 4 degrees of freedom instead of a normal.

    Change any column before `draw_counts` to plant another truth. Effects are natural logs:

    - `mean`, `allelic_share`: the expected total, and the share of it that is allele-specific.
    - `phi`, `rho`, `rho_dna`: dispersions of totals, RNA allele counts and DNA allele counts.
    - `b0`, `trans`: B over A, acting on the allele itself and on both alleles of the cell.
    - `b1`: paternal over maternal.
    - `dominance`, `sex`, `direction`: on totals; F1 over mid-parent, female over male, and A mother
      over B mother.
    - `bias`: strain B's share of allele-specific reads when both alleles are present equally.
    - `escape`: expression from the inactive X over that from the active one.
    - `in_mother`: expression in maternal tissue over that in the sample.
    """
    rng = np.random.default_rng([seed, 2])
    autosomes = (np.arange(genes) * _AUTOSOMES // max(genes, 1) + 1).astype(str)
    chrom = np.concatenate([autosomes, ["X"] * x, ["Y"] * y, ["MT"] * mitochondrial])
    size = len(chrom)
    names = [f"gene{i + 1:05d}" for i in range(size)]
    if x:
        names[genes] = "Xist"
    spread = rng.standard_t(4, (2, size)) if heavy_tails else rng.normal(size=(2, size))
    imprinted = (rng.random(size) < 0.015) & (np.arange(size) < genes)
    strength = np.exp(rng.uniform(np.log(0.2), np.log(6), size)) * rng.choice([-1, 1], size)
    start = rng.integers(1, np.where(chrom == "MT", 15_000, 150_000_000))
    return pd.DataFrame(
        {
            "gene": names,
            "chrom": chrom,
            "start": start,
            "end": start + np.where(chrom == "MT", 1_000, 20_000),
            "mean": np.exp(rng.normal(6, 1.3, size)),
            "allelic_share": rng.beta(2, 4, size),
            "phi": np.minimum(np.exp(-4 + 0.8 * spread[0]), 100),
            "rho": np.minimum(np.exp(-5.3 + spread[1]), 100),
            "rho_dna": 1e-5,
            "b0": np.where(rng.random(size) < 0.5, rng.normal(0, 0.4, size), 0.0),
            "b1": np.where(imprinted, strength, 0.0),
            **dict.fromkeys(("trans", "dominance", "sex", "direction", "escape"), 0.0),
            "bias": 0.5,
            "in_mother": np.exp(rng.normal(-1.125, 1.5, size)),
        }
    )


def tissue_effects(genes: int, tissues: int, *, related: bool = True, seed: int = 0) -> Floats:
    """Parent effects, genes by tissues. Of 3% imprinted genes, half are so everywhere, 30% in half and 20% in one.

    A gene's size varies by about 30% between tissues. Unless they are `related`, each tissue's genes are shuffled.
    """
    rng = np.random.default_rng([seed, 11])
    size = (rng.random(genes) < 0.03) * np.exp(rng.uniform(np.log(0.2), np.log(6), genes)) * rng.choice([-1, 1], genes)
    extent = rng.choice([tissues, tissues // 2, 1], genes, p=[0.5, 0.3, 0.2])
    present = rng.random((genes, tissues)).argsort(axis=1) < extent[:, None]
    effects = size[:, None] * present * rng.lognormal(0, 0.3, (genes, tissues))
    return effects if related else rng.permuted(effects, axis=0)


def sample_sheet(
    forward: int,
    reverse: int,
    *,
    inbreds: int | Sequence[int] = 0,
    sexes: str = "F",
    dna: int = 0,
    strains: tuple[str, str] = ("A", "B"),
    skew: float = 0.5,
    seed: int = 0,
) -> pd.DataFrame:
    """A sheet with these numbers of samples in each of `sexes` ("F", "M" or "FM").

    `forward` samples have strain A as their mother. `inbreds` is the number of each strain, or one
    number per sex. The `dna` controls are forward females. `skew` is the typical share of cells in
    which strain A's X is active.

    Three columns hold truths that `draw_counts` uses and then hides: `depth` (relative library size),
    `true_tau`, and `contamination` (the share of reads that come from maternal tissue). You may add three more:
    `litter` (by default, one for each cross), `noise` (a factor on the dispersions) and `reads_per_molecule`.
    """
    a, b = strains
    groups = []
    for sex, inbred in zip(sexes, np.broadcast_to(inbreds, len(sexes)), strict=True):
        crosses = ((a, b, forward), (b, a, reverse), (a, a, inbred), (b, b, inbred))
        groups += [(mother, father, sex, "rna", size) for mother, father, size in crosses]
    groups.append((a, b, "F", "dna", dna))
    sheet = pd.DataFrame(
        [
            (f"{mother}x{father}_{sex if assay == 'rna' else 'DNA'}{i + 1}", mother, father, sex, assay)
            for mother, father, sex, assay, size in groups
            for i in range(size)
        ],
        columns=["sample", "mother", "father", "sex", "assay"],
    )
    rng = np.random.default_rng([seed, 1])
    active_a = expit(logit(skew) + rng.normal(0, 0.25, len(sheet)))
    return sheet.assign(
        strain_a=a,
        strain_b=b,
        depth=rng.uniform(0.6, 1.4, len(sheet)),
        true_tau=np.where(sheet["mother"] == a, active_a, 1 - active_a),
        contamination=0.0,
    )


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


def in_lanes(experiment: Experiment, shares: Sequence[float], rng: np.random.Generator) -> Experiment:
    """Deal each sample's reads to lanes of these relative sizes, and list every lane as a sample."""
    classes = np.array([experiment.a, experiment.b, experiment.total - experiment.a - experiment.b], np.int64)
    a, b, rest = rng.multinomial(classes, np.divide(shares, sum(shares))).reshape(3, len(experiment.genes), -1) * 1.0
    rows = experiment.samples.iloc[np.repeat(np.arange(len(experiment.samples)), len(shares))].reset_index(drop=True)
    names = rows["sample"] + "_L" + (rows.groupby("sample").cumcount() + 1).astype(str)
    return replace(experiment, samples=rows.assign(sample=names), total=a + b + rest, a=a, b=b)


def split_into_lanes(experiment: Experiment, lanes: int, *, seed: int = 0) -> Experiment:
    """The same reads, with each library's spread at random over so many rows of the sheet."""
    return in_lanes(experiment, [1] * lanes, np.random.default_rng([seed, 5]))
