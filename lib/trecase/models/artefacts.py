"""The parent effects that a gene could show without being imprinted, and the tests against them."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from trecase.experiment import Flags, Floats
from trecase.models.moderated.genome import Genome
from trecase.models.pvalues import SMALLEST_P, rough_t_tail
from trecase.models.results import GeneResults
from trecase.records import TissueSetting, Unconfirmed
from trecase.samples.centring import over_crosses
from trecase.samples.maternal_tissue import explained_effect
from trecase.samples.study import Study

_NEGLIGIBLE = 0.02  # in log odds: half a percent of the reads
_TRIVIAL = logit(0.51)
_ONE_COPY = 0.9  # a maternal share that a male's X, or an organelle, reaches despite misassigned reads
_READS_FOR_ONE_SAMPLE = 10
_ALLOWANCE_STEP = 1.4
_ALLOWANCES = 2 * _ALLOWANCE_STEP ** np.arange(9)  # factors on the share that a profile predicts, for its error
_CLEAR = 3.0  # standard errors


class Artefacts(NamedTuple):
    """What could make each gene look imprinted.

    Attributes:
        ranges: the least and the greatest such parent effect (paternal over maternal, natural log): genes by 2.
        by_tissue: the genes whose range maternal tissue widens.
        unbounded: for each cause that could make a gene wholly maternal, the genes that it concerns.
        study: that of the fit, from whose `centre` the effects and ranges are measured.
        maternal_tissue, maternal_rna: as in `CallRecord`.
        odd_litters: shared noise has heavy tails, so that one cross alone can show a large effect.
    """

    ranges: Floats
    by_tissue: Flags
    unbounded: dict[Unconfirmed, Flags]
    study: Study
    maternal_tissue: TissueSetting
    maternal_rna: bool
    odd_litters: bool = False


def parent_artefacts(study: Study, genome: Genome) -> Artefacts:
    """The artefacts of the effects that are fitted on this study, which may not be centred as the genome's is.

    Centring takes every gene to carry some excess of maternal reads, so one that is free of it looks paternal.
    A gene that maternal tissue expresses strongly looks maternal. A chrX gene that escapes inactivation lacks the skew
    for which it was corrected.
    """
    layout, genes, background = study.layout, study.experiment.genes, genome.background
    setting, size = _tissue_setting(study), len(genes)
    if not (layout.reciprocal and layout.alleles.any()):
        return Artefacts(np.broadcast_to(0.0, (size, 2)), np.zeros(size, bool), {}, study, setting, maternal_rna=False)
    centre, origin = genome.study.centre, study.centre
    ends = [np.full(size, centre - origin), np.full(size, -origin), escape_shift(study, toward_b=False)]

    explained = _profile_limits(study, genome) if setting == "profile" else np.zeros(size)
    if (background.tissue_odds and setting in ("list", "profile")) or (background.trace_odds and setting == "unset"):
        predicted = genes["maternal_tissue"].notna() & np.isfinite(explained)
        explained = np.where(predicted, explained, min(centre + background.tissue_limit, 0))
    ranges = np.column_stack([np.min([*ends, explained - origin], axis=0), np.max(ends, axis=0)])
    by_tissue = ranges[:, 0] < np.min(ends, axis=0) - _NEGLIGIBLE
    maternal_rna = background.tissue_odds > 0 or study.balance.maternal_excess
    unbounded: dict[Unconfirmed, Flags] = {
        "maternal_rna": np.full(size, setting == "unset" and maternal_rna),
        "endosperm": np.full(size, setting == "unset" and layout.dose > 0.5 and not maternal_rna),
        "listed": genes["in_maternal_tissue"].to_numpy(bool),
        "no_chromosome": _could_be_one_copy(study),
    }
    ranges[np.abs(ranges) < _NEGLIGIBLE] = 0
    return Artefacts(ranges, by_tissue, unbounded, study, setting, maternal_rna, odd_litters=background.tail > 0)


def _tissue_setting(study: Study) -> TissueSetting:
    genes = study.experiment.genes
    if genes["maternal_tissue"].notna().any():
        return "profile"
    if genes["in_maternal_tissue"].any():
        return "list"
    return "none" if study.experiment.settings.maternal_tissue == "none" else "unset"


def _profile_limits(study: Study, genome: Genome) -> Floats:
    """The most maternal effect that each gene's place in the profile allows; NaN if the profile fails the genome.

    A profile's error is judged by what it leaves unexplained: it is allowed for until about as many genes are weakly
    maternal beyond their limit as are weakly paternal.
    """
    limits = partial(explained_effect, study.experiment, study.layout, study.maternal_tissue)
    if not (genome.background.tissue_odds and genome.estimates and genome.posterior):
        return limits(_ALLOWANCES[0])
    effect = genome.estimates.effect - genome.background.centre + genome.study.centre
    margin = _CLEAR * genome.estimates.se * np.sqrt(genome.posterior.inflation)
    for allowance in _ALLOWANCES:
        beyond = np.array([limits(allowance)[genome.genes] - effect, effect])
        maternal, paternal = ((beyond > margin) & (beyond < 1)).sum(axis=1)
        if maternal <= paternal + 2 * np.sqrt(paternal + 1):
            # Where the least would not do, this count is the first to fall short by chance, so go one step further.
            return limits(allowance if allowance == _ALLOWANCES[0] else allowance * _ALLOWANCE_STEP)
    return np.full(len(study.experiment.genes), np.nan)


def escape_shift(study: Study, *, toward_b: bool) -> Floats:
    """The parent effect, or the strain effect, that a chrX gene would show if it escaped inactivation fully."""
    shift, layout = np.zeros(len(study.experiment.genes)), study.x_layout
    genes = np.flatnonzero(study.experiment.kind == "x")
    if len(genes) and layout.alleles.any():
        maternal, paternal = study.log_weights(genes, layout)
        shift[genes] = over_crosses(
            (maternal - paternal) * (layout.toward_b if toward_b else 1), layout, layout.alleles
        )
    return shift


def beyond_trivial(results: GeneResults, p: Floats, artefacts: Floats) -> Floats:
    """Raise the p-values whose null is narrower than 49:51 to 51:49, by what that range does to a t test.

    In deep genes a difference between batches of that size is significant, and it is not imprinting.
    """
    margin = np.maximum(_TRIVIAL - (artefacts[:, 1] - artefacts[:, 0]) / 2, 0)
    estimate, se, df = (results["parent", part] for part in ("estimate", "se", "t_df"))
    genes = np.flatnonzero((margin > 0) & np.isfinite(estimate))
    distance, half = np.abs(estimate - artefacts.mean(axis=1)), _TRIVIAL - margin

    def outside(width: Floats) -> Floats:
        tails = (rough_t_tail(((distance - end) / se)[genes], df[genes]) for end in (width, -width))
        return np.maximum(sum(tails), SMALLEST_P)

    raised = p.copy()
    raised[genes] *= outside(half + margin) / outside(half)
    return np.minimum(raised, 1)


def _could_be_one_copy(study: Study) -> Flags:
    """Genes of unknown chromosome that are wholly maternal in all samples, in the males, or in what may be males."""
    experiment, layout = study.experiment, study.layout
    unplaced = (experiment.genes["chrom"] == "").to_numpy(bool)
    reads, maternal = experiment.allelic, experiment.allelic - experiment.paternal
    one_copy = np.zeros(len(reads), bool)
    for samples in (layout.alleles, layout.alleles & layout.male):
        one_copy |= maternal[:, samples].sum(axis=1) > _ONE_COPY * reads[:, samples].sum(axis=1)
    unsexed = layout.alleles & (experiment.samples["sex"] == "").to_numpy(bool)
    wholly = (maternal > _ONE_COPY * reads) & (reads >= _READS_FOR_ONE_SAMPLE) & unsexed
    in_each_cross = np.all([wholly[:, layout.toward_b == sign].any(axis=1) for sign in (1, -1)], axis=0)
    return unplaced & (one_copy | in_each_cross)
