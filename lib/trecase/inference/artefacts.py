"""The parent effects that a gene could show without being imprinted."""

import numpy as np

from trecase.experiment import Floats
from trecase.inference.samples.centring import over_crosses
from trecase.inference.samples.maternal_tissue import explained_effect
from trecase.inference.study import Study

_NEGLIGIBLE = 0.02  # in log odds: half a percent of the reads


def parent_artefacts(study: Study) -> Floats:
    """The least and the greatest such effect (paternal over maternal, natural log) for each gene.

    Centring takes every gene to carry the typical excess of maternal reads, so one that maternal tissue does
    not express looks paternal. One that the tissue expresses strongly looks maternal. A chrX gene that escapes
    inactivation lacks the skew for which it was corrected.
    """
    layout, size = study.layout, len(study.experiment.genes)
    if not (layout.reciprocal and layout.alleles.any()):
        return np.zeros((size, 2))
    uncentred = -over_crosses(study.centring.paternal, layout, layout.alleles)
    explained = explained_effect(study.experiment, layout, study.maternal_tissue)
    ends = [
        np.zeros(size),
        np.full(size, uncentred),
        uncentred + explained,
        escape_shift(study, toward_b=False),
    ]
    effects = np.column_stack([np.min(ends, axis=0), np.max(ends, axis=0)])
    return np.where(np.abs(effects) < _NEGLIGIBLE, 0.0, effects)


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
