"""Simulated studies with the faults of real ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trecase import Experiment
from trecase.simulation import draw_counts, realistic_genome, sample_sheet, split_into_lanes

_PROFILE_ERROR = 0.3  # the standard deviation of a profile's logs around the truth
_LISTED = 0.03  # a list names this share of the genes: those that the tissue enriches most


@dataclass(frozen=True)
class Recipe:
    """A reciprocal cross on the realistic genome.

    Attributes:
        replicates: samples of each sex in each cross.
        lone: the first cross has only one.
        litters, litter_noise: litters in each cross, and the noise that each shares, as in `draw_counts`.
        odd_litters: that noise follows Student's t on 4 df, and is in the allele counts alone.
        poor_noise, poor_reads_per_molecule: of the first sample alone.
        tissue: the share of reads from maternal tissue.
        tissue_given: `profile`, `list` or nothing.
    """

    replicates: int = 3
    lone: bool = False
    inbreds: int = 0
    sexes: str = "F"
    heavy_tails: bool = False
    litters: int = 1
    litter_noise: float = 0.0
    odd_litters: bool = False
    lanes: int = 1
    reads_per_molecule: float = 1.0
    poor_noise: float = 1.0
    poor_reads_per_molecule: float = 1.0
    tissue: float = 0.0
    tissue_given: str = ""

    def draw(self, genes: int, seed: int) -> tuple[pd.DataFrame, Experiment]:
        """The truth and the study."""
        rng = np.random.default_rng([seed, 6])
        genome = realistic_genome(genes, heavy_tails=self.heavy_tails, seed=seed)
        enrichment = rng.lognormal(0, 1.2, genes) * np.where(rng.random(genes) < 0.01, 30, 1)
        genome["in_mother"] = enrichment / np.average(enrichment, weights=genome["mean"])

        design = 1 if self.lone else self.replicates, self.replicates
        sheet = sample_sheet(*design, inbreds=self.inbreds, sexes=self.sexes, seed=seed)
        first = sheet.index == 0
        sheet = sheet.assign(
            litter=sheet["mother"] + sheet["father"] + (sheet.index % self.litters).astype(str),
            noise=np.where(first, self.poor_noise, 1.0),
            reads_per_molecule=self.reads_per_molecule * np.where(first, self.poor_reads_per_molecule, 1.0),
            contamination=self.tissue,
        )
        noise = {"litter_noise": self.litter_noise}
        if self.odd_litters:
            by_litter = rng.standard_t(4, (genes, len(sheet)))[:, pd.factorize(sheet["litter"])[0]]
            noise = {"shift": self.litter_noise * by_litter * np.sqrt(2 * genome[["rho"]].to_numpy())}
        experiment = draw_counts(genome, sheet, seed=seed, tests=["parent", "strain"], **noise)
        if self.lanes > 1:
            experiment = split_into_lanes(experiment, self.lanes, seed=seed)
        in_mother = genome["in_mother"]
        given = {
            "": {},
            "profile": {"maternal_tissue": genome["mean"] * in_mother * rng.lognormal(0, _PROFILE_ERROR, genes)},
            "list": {"in_maternal_tissue": in_mother > in_mother.quantile(1 - _LISTED)},
        }
        return genome, replace(experiment, genes=experiment.genes.assign(**given[self.tissue_given]))
