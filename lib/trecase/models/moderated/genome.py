"""What the autosomal genes together show: their dispersions, and how the crosses differ without imprinting."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trecase.experiment import Flags
from trecase.likelihood.counts import Counts
from trecase.likelihood.crosses import WEAK_PRIOR, Form, cross_model
from trecase.models.background import NO_BACKGROUND, Background, Estimates, learn_background
from trecase.models.moderated.averaging import effect_estimates, gene_dispersion
from trecase.models.moderated.dispersion import Posterior
from trecase.samples.study import Study

_LEAST_LEEWAY = 0.003  # in log odds: how far the centre of the cleanest study may lie from the parents' doses
_NOTABLE_INFLATION = 1.15
_BIAS_LEEWAY = 0.1  # without replicates: the share of the reference bias by which it may differ between samples


@dataclass(frozen=True, eq=False)
class Genome:
    """The autosomal genes' allele counts, or their totals.

    Attributes:
        study: centred on the genes that are free of maternal tissue.
        estimates: of the difference between the crosses, before that was done.
    """

    study: Study
    genes: np.ndarray
    posterior: Posterior | None = None
    estimates: Estimates | None = None

    @property
    def background(self) -> Background:
        return self.posterior.background if self.posterior else NO_BACKGROUND


def learn_genome(study: Study, among: Flags, *, alleles: bool) -> Genome:
    """The background needs both cross directions. In a panel, the genes with small effects give it."""
    genes = np.flatnonzero(among & (study.experiment.kind == "autosome"))
    if not len(genes):
        return Genome(study, genes)
    layout = study.layout.only(alleles=alleles, totals=not alleles)
    build = partial(cross_model, form=Form(not study.layout.few_per_sex, "direction", ridge=WEAK_PRIOR))
    model, effect = build(layout), "parent" if alleles else "direction"
    posterior = gene_dispersion(study, genes, layout, build)
    if effect not in model.effects:
        return Genome(study, genes, posterior)
    estimates = effect_estimates(model, effect, Counts(*study.observations(genes, layout)), posterior)
    listed = study.experiment.genes["in_maternal_tissue"].to_numpy(bool)
    plain = ~(listed | study.planted | (study.balance.far & study.balance.panel))[genes]
    learn = partial(learn_background, dose=_dose(study) if alleles else None, panel=study.balance.panel)
    background = learn(Estimates(*(x[plain] for x in estimates)))
    if background.typical_inflation > _NOTABLE_INFLATION:
        # Noise that follows a gene's dispersion makes its variance less certain. Only a tail beyond that is its own.
        df = replace(posterior, background=background).df
        background = learn(Estimates(*(x[plain] for x in estimates._replace(df=df))), with_tail=True)
    if background.centre:
        study = study.varied(tissue_free=background.centre)
        posterior = replace(posterior, design=None)
    return Genome(study, genes, replace(posterior, background=background), estimates)


def _dose(study: Study) -> tuple[float, float]:
    """The centred parent effect that the doses alone give, and the error of the centre that the samples show."""
    layout, shifts = study.layout, study.centring.paternal
    crosses = [shifts[layout.alleles & (layout.toward_b == sign)] for sign in (1, -1)]
    df = sum(len(cross) - 1 for cross in crosses)
    variance = sum(len(cross) * cross.var() for cross in crosses) / max(df, 1)
    error = np.sqrt(variance * sum(1 / len(cross) for cross in crosses)) / 2
    error = error if df else _BIAS_LEEWAY * study.centring.toward_b
    return -study.centre, float(np.hypot(error, _LEAST_LEEWAY))
