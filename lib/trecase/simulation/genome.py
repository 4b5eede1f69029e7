"""The true parameters of simulated genes."""

import numpy as np
import pandas as pd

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
