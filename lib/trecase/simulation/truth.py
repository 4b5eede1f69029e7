"""The true parameters of simulated genes and samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from trecase.experiment import Floats

_AUTOSOMES = 19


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
