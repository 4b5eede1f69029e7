"""What the whole genome shows, and what is corrected for it: rows of `trecase.describe`."""

import numpy as np
from scipy.special import logit

from trecase.models import background
from trecase.records import Applied, CallRecord, FitRecord, SampleRecord
from trecase.report.sentences.questions import Sentences
from trecase.report.sentences.sheet import is_panel
from trecase.samples.centring import LEAST_GENES
from trecase.samples.study import FULL_SKEW, Study
from trecase.text import counted, listed

#: Shared noise is worth a sentence from this factor on the variance.
NOTABLE_INFLATION = 1.25
_LARGE_SHIFT = logit(0.6)
_LIKE_ENDOSPERM, _LIKE_DIPLOID = (0.62, 0.72), (0.45, 0.57)  # maternal shares
_SIZES = {
    "sheet": "the sheet's library sizes",
    "median_of_ratios": "library sizes (normalised for composition)",
    "total_reads": "library sizes",
}


def _typical_strain(study: Study, share_b: float) -> str:
    return f"{max(share_b, 1 - share_b):.1%} {study.experiment.strains[share_b > 0.5]} reads"


def strain_shift(study: Study, record: SampleRecord) -> Sentences:
    if record.share_b is None or abs(logit(record.share_b)) < _LARGE_SHIFT:
        return
    dose = "" if study.layout.dose == 0.5 else " per copy"
    causes = "reads mapped to one strain's genome, wrong SNPs or contamination"
    if not study.layout.reciprocal:
        causes += ", or with one cross direction by maternal RNA or a wrong `maternal_copies`"
    effect = (
        "Strain effects are measured from there, so a true difference of the whole genome is not reported."
        if record.centred
        else "It is not removed, so most strain effects are this shift and not the gene's own."
    )
    text = f"The whole genome is shifted: the typical gene has {_typical_strain(study, record.share_b)}{dose}"
    yield "warning", "shift", f"{text}, where 50% are expected. That can be caused by {causes}. {effect}"


def parent_shift(study: Study, record: SampleRecord) -> Sentences:
    share, dose = record.maternal_share, study.layout.dose
    if share is None or is_panel(study, record) or abs(logit(share) - logit(dose)) < _LARGE_SHIFT:
        return
    if dose == 0.5 and _LIKE_ENDOSPERM[0] < share < _LIKE_ENDOSPERM[1]:
        cause = "If the tissue is endosperm, set `maternal_copies: 2`. Otherwise it holds maternal RNA."
    elif dose > 0.5 and _LIKE_DIPLOID[0] < share < _LIKE_DIPLOID[1]:
        cause = "If the tissue is diploid, as an embryo is, set `maternal_copies: 1`."
    elif share > dose:
        cause = "The mother's tissue does that, and so does the egg's RNA in an early embryo."
        cause += " So does a panel of maternal genes." if record.panel else ""
    else:
        cause = "Check that mother and father are not swapped in the sheet, and check `maternal_copies`."
    text = f"The whole genome is shifted: the typical gene has {share:.0%} maternal reads"
    yield (
        "warning",
        "shift",
        f"{text}, where {dose:.0%} are expected. {cause} To be called imprinted, a gene must lie beyond both figures.",
    )


def scaling(study: Study, record: SampleRecord) -> Sentences:
    if record.library_sizes is None:
        return
    if record.library_sizes != "sheet" and np.sum((study.experiment.total > 0).any(axis=1)) < LEAST_GENES:
        text = "Library sizes come from these few genes, so an effect on one shows in the others' totals."
        yield "warning", "strain", f"{text} Give `library_size` in the sheet."
    gc = " and for each sample's response to GC content" if record.gc else ""
    yield "adjusted", "strain", f"Totals are corrected for {_SIZES[record.library_sizes]}{gc}."
    for name, kind in record.covariates.items():
        coding = {"quantity": "a quantity", "categories": "categories"}[kind]
        yield "adjusted", "strain", f"Totals are corrected for `{name}`, taken as {coding}."


def bias(study: Study, record: SampleRecord) -> Sentences:
    if not study.layout.alleles.any():
        return
    own = {"the DNA controls": record.bias_sources.get("dna"), "the `bias` table": record.bias_sources.get("table")}
    for source, genes in own.items():
        if genes:
            yield "adjusted", "bias", f"The mapping bias of {counted(genes, 'gene')} is taken from {source}."
    if not any(own.values()):
        text = "Mapping bias in single genes, which takes DNA controls or a `bias` table."
        yield "not tested", "bias", f"{text} A gene whose reads map unevenly shows a false strain effect."
    if record.misassigned:
        text = "an inbred's reads go to the other strain often enough to mimic a cis effect. That is corrected."
        yield "adjusted", "bias", f"In {counted(record.misassigned, 'gene')} {text}"
    typical = "" if record.share_b is None else f"The typical gene has {_typical_strain(study, record.share_b)}"
    typical += " per copy" * bool(typical and study.layout.dose > 0.5)
    if record.centred:
        where = " from the genes that have no bias of their own" if any(own.values()) else ""
        yield "adjusted", "bias", f"{typical}. This reference bias is removed{where}."
    else:
        needs = f"that takes the default method and {LEAST_GENES} well-covered autosomal genes"
        yield "adjusted", "bias", f"{typical}. Genome-wide reference bias is not removed: {needs}.".removeprefix(". ")
    if record.centred and record.maternal_share is not None:
        text = f"The typical gene has {record.maternal_share:.1%} maternal reads ({study.layout.dose:.1%} expected)."
        yield "adjusted", "imprinting", f"{text} The samples are centred on it."


def maternal_tissue(study: Study, applied: Applied) -> Sentences:
    """The fit finds less tissue than the samples' shifts alone can show."""
    if not (applied.calls.maternal_rna if applied.calls else study.balance.maternal_excess):
        return
    shares = study.maternal_tissue[study.maternal_tissue > 0]
    size = f" (up to {shares.max():.1%} of a sample's reads)" if len(shares) else ""
    effect = (
        "That contradicts `maternal_tissue: none`, and many `maternal` calls may be false. "
        "Remove the setting, unless the genes were chosen for being maternal."
        if study.experiment.settings.maternal_tissue == "none"
        else "A maternal gene that this could explain is `maternal_unconfirmed`."
    )
    yield (
        "warning",
        "imprinting",
        f"The genome shows an excess of maternal RNA{size}, as maternal tissue gives. {effect}",
    )


def shared_noise(study: Study, fit: FitRecord) -> Sentences:
    noise, learnt = "Noise that a cross's samples share (of a litter, an ear or a batch)", fit.allelic
    if not study.layout.alleles.any():
        learnt = fit.total
    if learnt is None:
        why = f"learning it takes {background.LEAST_GENES} autosomal genes without a large parent effect"
        if len(set(study.layout.toward_b[study.layout.f1])) < 2:
            why = "learning it takes both cross directions"
        yield "warning", "tests", f"{noise} is not allowed for: {why}. If there is any, too many genes are called."
        return
    backgrounds = {"allele counts": fit.allelic, "totals": fit.total}
    sizes = [
        f"{x.inflation:.1f} in {name}" for name, x in backgrounds.items() if x and x.inflation >= NOTABLE_INFLATION
    ]
    text = f"{noise} multiplies the variance between the crosses by {listed(sizes)}."
    if sizes and fit.shared_noise_in_tests:
        yield "adjusted", "tests", f"{text} Every test allows for it."
    elif sizes:
        effect = "The imprinting calls allow for it, but the p-values of `method: paper` do not"
        yield "warning", "tests", f"{text} {effect}: take strain effects from the default method."


def odd_litters(calls: CallRecord | None) -> Sentences:
    if not (calls and calls.imprinting and calls.odd_litters):
        return
    text = (
        "Shared noise is large in a few genes, as an odd litter or batch makes it, "
        "so a call of imprinting needs both crosses to lean to the same parent."
    )
    if calls.one_cross:
        text += f" That leaves out {counted(calls.one_cross, 'gene')} with a significant parent effect (see `note`)."
    yield "adjusted", "imprinting", text


def skew(study: Study, record: SampleRecord) -> Sentences:
    if record.skew_corrected:
        tau = study.skew.tau
        active = f"the maternal X is active in {np.nanmin(tau):.0%} to {np.nanmax(tau):.0%} of cells"
        yield "adjusted", "x", f"chrX genes are corrected for skewed inactivation: {active}."
    if record.skew_unknown:
        why = "too few chrX genes to estimate skew. The sheet can give `tau`"
        yield "not tested", "x", f"chrX alleles in {record.skew_unknown} of the samples: {why}."
    if record.fully_skewed:
        why = f"one X gives over {FULL_SKEW:.0%} of the reads, so they show only which genes escape inactivation"
        yield "not tested", "x", f"chrX alleles in {record.fully_skewed} of the samples: {why}."
