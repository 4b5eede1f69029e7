"""One level's usable samples, with everything that is estimated per sample before any gene is fitted."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit

from trecase.experiment import Experiment, Flags, Floats
from trecase.frames import first_true
from trecase.likelihood.layout import Layout
from trecase.likelihood.model import Observations
from trecase.samples.assignment import assignment_odds
from trecase.samples.centring import Balance, Centring, estimate_balance, estimate_centring, no_centring, over_crosses
from trecase.samples.depth import LibrarySizes, gc_effects, library_sizes
from trecase.samples.layout import is_quantity, layout_of
from trecase.samples.maternal_tissue import maternal_share
from trecase.samples.noise import Noise, library_noise
from trecase.samples.skew import MARGIN, Skew, estimate_skew

#: Beyond this skew the reads of the silent X measure escape and misassignment, not the alleles' activity.
FULL_SKEW = 0.95
_NO_COPY = -100.0  # the log weight of a male's paternal X


@dataclass(frozen=True, eq=False)
class Study:
    """An experiment with one pair of strains and no bad samples. Each estimate is made when first needed.

    Attributes:
        tissue_free: the parent effect of a gene that is free of maternal tissue, over the typical gene's.
        known_noise: that of the allele counts, if a larger study has shown it.
        planted: genes of a simulation that have an effect more often than a genome would, and so are no background.
        sizes: what is wanted of each effect's size beyond its standard error. Each takes refits.
    """

    experiment: Experiment
    tissue_free: float = 0.0
    known_noise: Noise | None = None
    planted: Flags | bool = False
    sizes: Collection[str] = ("interval", "min_effect")

    #: Whether poor libraries get less weight.
    weighted: ClassVar[bool] = True

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.experiment)

    @cached_property
    def x_layout(self) -> Layout:
        return self.layout.on_x(np.maximum(self.skew.tau, 1 - self.skew.tau) < FULL_SKEW)

    @property
    def sexes_pooled(self) -> bool:
        return self.layout.few_per_sex

    @cached_property
    def library_sizes(self) -> LibrarySizes:
        return library_sizes(self.experiment, composition=True)

    @property
    def log_sizes(self) -> Floats:
        return self.library_sizes.logs

    @cached_property
    def gc(self) -> Floats | None:
        return gc_effects(self.experiment, self.log_sizes)

    @cached_property
    def mean_allelic(self) -> Floats:
        """Each gene's allele-specific reads in the average F1 sample; NaN if no sample has any."""
        return self.experiment.allelic[:, self.layout.alleles].sum(axis=1) / (self.layout.alleles.sum() or np.nan)

    @cached_property
    def balance(self) -> Balance:
        return estimate_balance(self.experiment, self.layout)

    @cached_property
    def centring(self) -> Centring:
        return estimate_centring(self.experiment, self.layout, self.balance)

    def varied(self, **changes: Any) -> "Study":
        """The study with another `tissue_free` or `sizes`, on which none of the estimates that it has made depends."""
        study = replace(self, **changes)
        vars(study).update(vars(self) | vars(study))
        return study

    @property
    def centre(self) -> float:
        """The parent effect, beyond the doses, from which the genes' effects are measured."""
        if not self.layout.alleles.any():
            return 0.0
        return float(over_crosses(self.centring.paternal, self.layout, self.layout.alleles)) + self.tissue_free

    @cached_property
    def allelic_noise(self) -> Noise:
        """From strain B's share, which without imprinting is the same in both crosses."""
        if self.known_noise is not None:
            return self.known_noise
        experiment, layout, genes = self.experiment, self.layout, self.experiment.kind == "autosome"
        reads = experiment.allelic[genes]
        expected = expit(self.centring.paternal + layout.toward_b * self.centring.toward_b - logit(layout.dose))
        excess = (experiment.paternal[genes] / np.maximum(reads, 1e-9) - expected) * layout.toward_b
        scaled = excess / np.sqrt(expected * (1 - expected))
        return library_noise(scaled, reads, experiment.cross, layout.f1, layout.alleles, lone=not self.balance.panel)

    @cached_property
    def total_noise(self) -> Noise:
        experiment, layout, genes = self.experiment, self.layout, self.experiment.kind == "autosome"
        if not layout.totals.any():
            return Noise.equal(len(layout.totals))
        counted, totals = ~np.isnan(experiment.total[genes]) & layout.totals, np.nan_to_num(experiment.total[genes])
        sizes = counted * np.exp(self.log_sizes + (0.0 if self.gc is None else self.gc[genes]))
        expected = sizes * ((totals * counted).sum(axis=1) / np.maximum(sizes.sum(axis=1), 1e-9))[:, None]
        relative = 2 * np.sqrt(
            totals * counted / np.maximum(expected, 1e-9)
        )  # a square root evens the variance of counts
        categories = [name for name in experiment.settings.covariates if not is_quantity(experiment.samples[name])]
        replicates = experiment.samples.groupby(["mother", "father", "sex", *categories]).ngroup().to_numpy()
        wider = np.where(layout.f1, "F1", experiment.cross)
        return library_noise(relative, expected, replicates, wider, layout.totals)

    @cached_property
    def skew(self) -> Skew:
        return estimate_skew(self.experiment, self.layout, self.centring)

    @cached_property
    def maternal_tissue(self) -> Floats:
        return maternal_share(self.experiment, self.layout)

    @cached_property
    def bias(self) -> Floats:
        """Each gene's log odds towards strain B: the `bias` table's, or else the genome's and the inbreds'."""
        given = self.experiment.genes["bias"].to_numpy(float)
        own = np.where(np.isnan(self.misassignment), 0.0, self.misassignment)
        return np.where(np.isnan(given), self.centring.toward_b + own, logit(given))

    @cached_property
    def misassignment(self) -> Floats:
        """The log odds towards strain B that the inbreds' RNA shows, for genes without a better source."""
        wanted = ~self.controlled & self.experiment.genes["bias"].isna().to_numpy()
        return np.where(wanted, assignment_odds(self.experiment), np.nan)

    @cached_property
    def controlled(self) -> Flags:
        """The genes with reads in the DNA controls."""
        dna = self.layout.controls
        one_copy = self.layout.male[dna] & (self.experiment.kind == "x")[:, None]
        return ((self.experiment.allelic[:, dna] > 0) & ~one_copy).any(axis=1)

    @cached_property
    def bias_source(self) -> np.ndarray:
        """For each gene, the `records.BiasSource` that its allelic ratio is corrected by."""
        sources = {
            "dna": self.controlled,
            "table": self.experiment.genes["bias"].notna().to_numpy(),
            "inbreds": ~np.isnan(self.misassignment),
        }
        return first_true(sources, "genome" if self.centring.estimated else "none")

    def by_controls(self, genes: np.ndarray, layout: Layout) -> list[tuple[np.ndarray, Layout]]:
        """Positions in `genes` of those without and those with DNA reads, each with the layout that fits them."""
        controlled = self.controlled[genes] & layout.controls.any()
        groups = (~controlled, layout.only(totals=True, alleles=True)), (controlled, layout)
        return [(np.flatnonzero(members), rows) for members, rows in groups if members.any()]

    def chromosomes(self) -> list[tuple[Flags, Layout]]:
        """The autosomal genes and the chrX genes, each with their layout."""
        kind = self.experiment.kind
        return [(kind == "autosome", self.layout)] + [(kind == "x", self.x_layout)] * bool((kind == "x").any())

    def maternal_weight(self, genes: np.ndarray, layout: Layout) -> Floats:
        """The maternal copy's share when there are no effects: genes (or one row for all) by samples."""
        if not layout.x:
            return np.full((1, len(layout.male)), layout.dose)
        tau = np.clip(np.nan_to_num(self.skew.tau, nan=0.5), MARGIN, 1 - MARGIN)
        return np.where(layout.male, 1.0, np.where(self.experiment.xist[genes, None], 1 - tau, tau))

    def log_weights(self, genes: np.ndarray, layout: Layout) -> tuple[Floats, Floats]:
        """The logs of the maternal and the paternal copy's share."""
        weight = self.maternal_weight(genes, layout)
        return np.log(weight), np.log(np.maximum(1 - weight, np.exp(_NO_COPY)))

    def technical_odds(self, genes: np.ndarray) -> Floats:
        """The log odds of a paternal read that come from mapping bias and centring, not from the gene."""
        bias = self.bias[genes, None]
        paternal = self.centring.paternal + self.tissue_free * self.layout.alleles
        bias = np.where(np.isinf(bias), np.nan, bias)  # reads of only one allele can map
        return paternal + self.layout.toward_b * (bias if np.any(bias != bias[:1]) else bias[:1])

    def observations(self, genes: np.ndarray, layout: Layout) -> tuple[Observations, tuple[float, ...]]:
        """These genes' counts and offsets for the rows of this layout, and a factor on each row's dispersion."""
        observed, totals, alleles = self._counts(genes, layout), layout.totals, layout.allele_rows
        noise = []
        if totals.any():  # a poor library counts its molecules, not its reads
            copies = self.total_noise.reads_per_molecule[totals]
            scale = self.log_sizes[totals] + (0.0 if self.gc is None else self.gc[np.ix_(genes, totals)])
            scale = scale - np.log(copies)
            observed = observed._replace(
                total=observed.total / copies, offset_m=observed.offset_m + scale, offset_p=observed.offset_p + scale
            )
            noise += self.total_noise.dispersion_factor[totals].tolist()
        if len(alleles):
            copies = self.allelic_noise.reads_per_molecule[alleles]
            observed = observed._replace(paternal=observed.paternal / copies, reads=observed.reads / copies)
            noise += self.allelic_noise.dispersion_factor[alleles].tolist()
        return observed, tuple(noise)

    def _counts(self, genes: np.ndarray, layout: Layout) -> Observations:
        experiment, totals, alleles = self.experiment, layout.totals, layout.allele_rows
        maternal, paternal = self.log_weights(genes, layout)
        odds = paternal - maternal + self.technical_odds(genes) if len(alleles) else maternal

        def per_gene(table: Floats) -> Floats:
            return np.broadcast_to(table, (len(genes), table.shape[1]))

        return Observations(
            experiment.total[np.ix_(genes, totals)],
            per_gene(maternal[:, totals]),
            per_gene(paternal[:, totals]),
            np.empty((len(genes), 0)),
            experiment.paternal[np.ix_(genes, alleles)],
            experiment.allelic[np.ix_(genes, alleles)],
            per_gene(odds[:, alleles]),
        )


class PublishedStudy(Study):
    """The samples as Zou et al. 2014 take them: uncentred, of equal weight, and with size and GC as covariates."""

    weighted = False
    sexes_pooled = False

    @cached_property
    def x_layout(self) -> Layout:
        return self.layout.on_x(np.isfinite(self.skew.tau))

    @cached_property
    def library_sizes(self) -> LibrarySizes:
        return library_sizes(self.experiment, composition=False)

    @cached_property
    def centring(self) -> Centring:
        return no_centring(self.layout)

    @cached_property
    def misassignment(self) -> Floats:
        return np.full(len(self.experiment.genes), np.nan)

    def observations(self, genes: np.ndarray, layout: Layout) -> tuple[Observations, tuple[float, ...]]:
        observed = self._counts(genes, layout)
        if self.gc is not None and layout.totals.any():
            observed = observed._replace(covariate=self.gc[np.ix_(genes, layout.totals)])
        return observed, ()


def study_of(experiment: Experiment) -> Study:
    """The estimates that the settings' `method` uses."""
    return {"moderated": Study, "paper": PublishedStudy}[experiment.settings.method](experiment)
