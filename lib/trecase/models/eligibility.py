"""Which of a gene's counts can be used, and if none, why."""

from typing import NamedTuple

import numpy as np

from trecase.experiment import Flags
from trecase.frames import first_true
from trecase.samples.study import Study

#: Genes that one parent alone hands down would all look imprinted.
UNTESTED_KINDS = {
    "organelle": "organelle gene, inherited from one parent",
    "uniparental": "its whole chromosome comes from one parent",
    "y": "chrY gene, inherited from one parent",
    "zw": "on chrZ or chrW, which are not modelled",
}
#: Where no sample has `min_allelic` reads, the default method asks for so many times that in all.
POOLED_SAMPLES = 4
NO_FEMALE_X = "chrX, and no F1 female is known to express both copies"


class Eligibility(NamedTuple):
    """One value per gene."""

    totals: Flags
    alleles: Flags
    one_sided: Flags  # of a reciprocal cross, one direction lacks allele-specific reads
    reason: np.ndarray  # why neither kind of count is used

    @property
    def model(self) -> np.ndarray:
        return first_true({"trecase": self.totals & self.alleles, "trec": self.totals, "alleles": self.alleles}, "")


def eligibility(study: Study, *, pooled: bool) -> Eligibility:
    """Apply the filters of Zou et al., which ask for so many reads in some one sample.

    Where allele-specific reads exceed the total, they count as its reads. With `pooled`, allele counts need no total
    and may suffice in all, and each cross needs `min_allelic` of them.
    """
    experiment, settings = study.experiment, study.experiment.settings
    most_total = np.nan_to_num(experiment.total[:, study.layout.totals]).max(axis=1, initial=0)
    most_allelic, all_allelic, least_cross = np.zeros((3, len(most_total)))
    for genes, layout in study.chromosomes():
        most_allelic[genes] = experiment.allelic[:, layout.alleles].max(axis=1, initial=0)[genes]
        crosses = (layout.alleles & (layout.toward_b == sign) for sign in (1, -1))
        reads = [experiment.allelic[genes][:, cross].sum(axis=1) for cross in crosses if cross.any()]
        all_allelic[genes] = np.sum(reads, axis=0)
        least_cross[genes] = np.min(reads, axis=0) if len(reads) == 2 else np.inf

    tested_kind = ~np.isin(experiment.kind, list(UNTESTED_KINDS))
    has_totals = ~np.isnan(experiment.total[:, study.layout.totals]).all(axis=1)
    expressed = ~has_totals | (np.maximum(most_total, most_allelic) >= settings.min_total)
    deep_alleles = (most_allelic > 0) & (most_allelic >= settings.min_allelic)
    enough = expressed & deep_alleles
    if pooled:
        enough = deep_alleles | ((all_allelic > 0) & (all_allelic >= POOLED_SAMPLES * settings.min_allelic))
    alleles = tested_kind & enough & np.isfinite(study.bias)
    no_female = (experiment.kind == "x") & ~study.x_layout.alleles.any()
    reasons = {
        **{reason: experiment.kind == kind for kind, reason in UNTESTED_KINDS.items()},
        "too few reads": ~expressed | (has_totals & (most_total + most_allelic == 0)),
        NO_FEMALE_X: no_female,
        "too few allele-specific reads": ~deep_alleles,
    }
    reason = first_true(reasons, "reads of only one allele can map")
    least = max(settings.min_allelic * pooled, 1e-9)
    return Eligibility(tested_kind & expressed & (most_total > 0), alleles, alleles & (least_cross < least), reason)
