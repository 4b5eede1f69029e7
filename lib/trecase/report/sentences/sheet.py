"""The samples and chromosomes as they are analysed: rows of `trecase.describe`."""

import numpy as np

from trecase.likelihood.layout import LEAST_PER_SEX
from trecase.records import SampleRecord
from trecase.report.sentences.questions import Sentences, has_sexes
from trecase.samples.checks import Checked, Reclassified
from trecase.samples.study import Study
from trecase.text import counted, listed

_WHY_SUMMED = {
    "individual": "one for each `individual`",
    "lanes": "because they differ by no more than the sampling of reads, as lanes of one library do",
}
_EVIDENCE = {
    "maternal in males": "comes from the mother alone in {}, as a male's X does",
    "maternal": "comes from the mother alone in {}",
    "paternal": "comes from the father alone in {}",
    "holds Xist": "holds Xist",
    "biallelic": "has both parents' alleles in {}, where its name implies one copy",
    "Roman numeral": "is one of a series of Roman numerals, and comes from one parent in no sample",
}
_TREATMENT = {
    "x": "it is analysed as chrX",
    "uniparental": "its genes are not tested: they would all look imprinted",
    "autosome": "it is analysed as an autosome",
}


def is_panel(study: Study, record: SampleRecord) -> bool:
    """Few genes that are all maternal may as well be an early embryo's."""
    return record.panel and not study.balance.maternal_excess


def design(study: Study, record: SampleRecord) -> Sentences:
    experiment, layout = study.experiment, study.layout
    crosses, sizes = np.unique(experiment.cross[experiment.rna], return_counts=True)
    groups = ", ".join(f"{size} {cross}" for cross, size in zip(crosses, sizes, strict=True))
    dna = f", and {counted(layout.controls.sum(), 'DNA control')}" if layout.controls.any() else ""
    yield "design", "samples", f"RNA samples used (mother first): {groups}{dna}."
    if study.sexes_pooled:
        text = f"With fewer than {LEAST_PER_SEX} of each sex in a cross, the main tests take the sexes together."
        yield "design", "tests", text
    if len(layout.sexes) == 1 and experiment.samples["sex"][experiment.rna].nunique() > 1:
        yield "design", "tests", "Some samples have no sex in the sheet, so the models have no term for sex."
    if is_panel(study, record):
        text = "The genes are few and many are imprinted, so they are taken as a panel and not as a genome."
        yield "warning", "imprinting", f"{text} Only the others can show bias and shared noise."
    if unplaced := int((experiment.genes["chrom"] == "").sum()):
        text = (
            "No gene has a chromosome, so every gene is taken as autosomal."
            if unplaced == len(experiment.genes)
            else f"For {counted(unplaced, 'gene')} no chromosome is given, and an autosome is assumed."
        )
        one_copy = "an organelle" + " or a male's X" * has_sexes(experiment)
        yield "warning", "imprinting", f"{text} A gene of {one_copy} looks maternal: give its chromosome in `genes`."


def poor_libraries(record: SampleRecord) -> Sentences:
    noises: dict[str, list[str]] = {}
    for library in record.poor_libraries:
        counts = {"alleles": "allele counts", "totals": "totals"}[library.counts]
        noises.setdefault(library.sample, []).append(f"{library.noise:.1f} times in {counts}")
    if noises:
        names = listed((f"{sample} ({', '.join(factors)})" for sample, factors in noises.items()), 20)
        subject = "A poor library has" if len(noises) == 1 else "Poor libraries have"
        effect = (
            "Such a library gets less weight."
            if record.weighted
            else "`method: paper` gives every library full weight: exclude a poor one, or use the default method."
        )
        yield "warning", "samples", f"{subject} more variance than the typical replicate: {names}. {effect}"


def sums(checked: Checked, study: Study) -> Sentences:
    analysed = set(study.experiment.samples["sample"])
    for reason, why in _WHY_SUMMED.items():
        if found := [x for x in checked.sums if x.reason == reason and x.sample in analysed]:
            rows, groups = sum(len(x.rows) for x in found), listed(f"{x.sample} ({len(x.rows)} rows)" for x in found)
            samples = counted(len(found), "sample")
            yield "adjusted", "samples", f"{rows:,} rows of the sheet are added up to {samples}, {why}: {groups}."


def chromosomes(checked: Checked) -> Sentences:
    alike: dict[tuple[str, str], list[Reclassified]] = {}
    for chromosome in checked.chromosomes:
        alike.setdefault((chromosome.evidence, chromosome.kind), []).append(chromosome)
    for (evidence, kind), found in alike.items():
        names = listed(f"{x.chrom} ({counted(x.genes, 'gene')})" for x in found)
        subject = f"Chromosome {names}" if len(found) == 1 else f"Each of chromosomes {names}"
        shown = _EVIDENCE[evidence].format(listed(dict.fromkeys(name for x in found for name in x.samples)))
        yield "warning", "samples", f"{subject} {shown}, so {_TREATMENT[kind]}."
