"""A methods paragraph for a manuscript, from the records of what the run did."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from trecase.columns import MAIN_EFFECTS
from trecase.models.eligibility import POOLED_SAMPLES
from trecase.records import Applied, CountingRecord, FitRecord
from trecase.report.error_rate import Verdict
from trecase.report.handover import Results
from trecase.settings import Settings
from trecase.tables.effects import strain_word
from trecase.tables.levels import Level
from trecase.text import as_ratio, counted, listed

_REFERENCES = {
    "Anders and Huber 2010": "Anders S, Huber W (2010). Genome Biology 11:R106.",
    "Benjamini and Hochberg 1995": (
        "Benjamini Y, Hochberg Y (1995). Journal of the Royal Statistical Society B 57:289-300."
    ),
    "León-Novelo et al. 2014": "León-Novelo LG et al. (2014). BMC Genomics 15:920.",
    "McManus et al. 2010": "McManus CJ et al. (2010). Genome Research 20:816-825.",
    "Pickrell et al. 2010": "Pickrell JK et al. (2010). Nature 464:768-772.",
    "Zou et al. 2014": (
        "Zou et al. (2014). A novel statistical approach for jointly analyzing RNA-Seq data from F1 reciprocal "
        "crosses and inbred lines. PMC4012495."
    ),
}
_CALIBRATIONS = {
    "permutation": (
        "were divided by an inflation factor from permuted samples (or from simulations of the null fit, "
        "for tests with too few permutations)"
    ),
    "genomic_control": "were calibrated by genomic control",
    "none": "were referred to the chi-square distribution without calibration",
}
_TESTED = {
    "strain": "strain effects",
    "parent": "parent-of-origin effects",
    "strain_allelic": "allelic imbalance between the strains",
    "strain_total": "strain effects on totals",
    "consistency": "consistency of the two",
    **dict.fromkeys(["dominance", "dominance_male"], "dominance"),
    **dict.fromkeys(["sex", "sex_strain", "sex_parent", "sex_dominance"], "differences between the sexes"),
}
_SIZES = {
    "sheet": "the given library sizes",
    "median_of_ratios": "library size (median of ratios; Anders and Huber 2010)",
    "total_reads": "library size",
}
_SUMS = {"lanes": "lanes (libraries that differed only by the sampling of reads)", "individual": "each individual"}
_UNCONFIRMED = {
    **dict.fromkeys(["maternal_rna", "endosperm", "listed", "within_tissue"], "maternal tissue or RNA"),
    "no_chromosome": "a maternally inherited chromosome",
}


def methods(results: Results, versions: Mapping[str, str], steps: Iterable[str] = ()) -> tuple[str, list[str]]:
    """The paragraph, and the references that it cites. A step is named if it was taken in any level.

    `steps` are the sentences in which notebooks name their own analyses.
    """
    software = ", ".join(f"{name} {versions[name.lower()]}" for name in ("Python", "NumPy", "SciPy", "Numba"))
    settings, applied = results.settings, [x for x in results.applied.values() if x.fit and x.fit.tests]
    sentences = [f"Counts were analysed with trecase {versions['trecase']} ({software}; seed {settings.seed})."]
    if counting := results.experiment.counting:
        sentences += _counting(counting.record)
    sentences += _samples(results)
    if fits := [x.fit for x in applied if x.fit]:
        levels = results.fitted_levels
        counts, names = _counts_tested(levels, fits), _test_names(levels)
        sentences += [*_model(settings, fits, counts), *_corrections(applied, counts), *_tests(settings, fits, names)]
        sentences += [*_calls(settings, applied), *_levels(results, names), *_error_rate(results.mock_verdict)]
    else:
        sentences.append("No gene could be tested for strain or parent-of-origin effects.")
    text = " ".join([*sentences, *steps])
    return text, [reference for citation, reference in _REFERENCES.items() if citation in text]


def _counting(record: CountingRecord) -> Iterator[str]:
    rules = record.rules
    ways = [f"{way}{'' if way == 'unstranded' else '-stranded'}" for way in record.strandedness]
    libraries = f", with the libraries taken as {' or '.join(ways)}" if ways else ""
    yield (
        f"Each read pair was counted once from the alignments, if it overlapped the {record.over.replace('_', ' ')} "
        f"of one gene{libraries}."
    )
    filters = {
        "had several alignments": not rules.keep_multimappers,
        f"had a mapping quality below {rules.min_mapq}": rules.min_mapq > 0,
        "were flagged as duplicates": not rules.keep_duplicates,
        "were not properly paired": not rules.keep_improper_pairs,
        "failed STAR's WASP filter": record.wasp,
    }
    if reasons := [reason for reason, applied in filters.items() if applied]:
        yield f"Pairs that {' or '.join(reasons)} were left out."
    yield (
        f"A pair was assigned to a strain if its bases of quality {rules.min_base_quality} or more showed that strain "
        f"and not the other, at {counted(record.snps, 'SNP')} in all."
    )
    if record.false_snps:
        yield f"We left out {counted(sum(record.false_snps.values()), 'SNP')} that the reads showed to be doubtful."


def _samples(results: Results) -> Iterator[str]:
    experiment, checked = results.stage.summed, results.stage.summed_table
    used = checked["used"].to_numpy(bool)
    crosses, dna = Counter(experiment.cross[used & experiment.rna]), (used & ~experiment.rna).sum()
    groups = listed((f"{size} {cross}" for cross, size in crosses.items()), most=20)
    controls = f" and {counted(dna, 'DNA control')}" if dna else ""
    yield f"The analysis used {counted(crosses.total(), 'RNA sample')} ({groups}; mother first){controls}."
    if reasons := dict.fromkeys(_SUMS[x.reason] for x in results.stage.sums):
        yield f"The counts of {' and of '.join(reasons)} had first been summed."
    if not used.all():
        yield (
            "Samples that failed the checks of depth and identity were excluded "
            f"({listed(checked['sample'][~used], 20)})."
        )
    for x in results.stage.chromosomes:
        fate = {
            "x": "analysed as the X",
            "uniparental": "excluded as uniparental",
            "autosome": "analysed as an autosome",
        }
        yield f"Chromosome {x.chrom} was {fate[x.kind]}."


def _counts_tested(levels: list[Level], fits: list[FitRecord]) -> set[str]:
    """The kinds of count that some test rests on. With one cross and no inbreds, totals are fitted and test nothing."""
    counts = {name for fit in fits for name in fit.counts}
    by_totals = any(((x.table["model"] == "trec") & (x.table["status"] == "ok")).any() for x in levels)
    by_totals |= any(x.has("strain_total_log2fc") or x.has("dominance_p") or x.has("sex_p") for x in levels)
    return counts if by_totals or fits[0].calibration else counts - {"totals"}


def _test_names(levels: list[Level]) -> dict[str, str]:
    """What each test shows in this design."""
    names = dict(_TESTED)
    if strain_word(levels) == "allelic imbalance":
        names["strain"] = "allelic imbalance"
    if not any(level.has("parent_log2fc") for level in levels):
        names["parent"] = "differences in total counts between the reciprocal crosses"
    return names


def _model(settings: Settings, fits: list[FitRecord], counts: set[str]) -> Iterator[str]:
    least = settings.min_allelic
    if "totals" in counts:
        what = "totals" if fits[0].pooled_filter else "counts"
        yield f"A gene's {what} were used if some sample had at least {settings.min_total:g} reads."
    if "alleles" in counts:
        pooled = f", or all together {POOLED_SAMPLES * least:g}" if fits[0].pooled_filter else ""
        yield f"A gene's allele counts were used if some F1 had at least {least:g} allele-specific reads{pooled}."
    parts = {"totals": "total counts as negative binomial", "alleles": "allele-specific counts as beta-binomial"}
    copies = settings.maternal_copies
    dose = f", with {copies} maternal copies per paternal copy" if copies > 1 else ""
    yield f"Following Zou et al. 2014, we modelled {listed(x for name, x in parts.items() if name in counts)}{dose}."
    if calibration := fits[0].calibration:
        shared = ", with one strain effect for totals and alleles" if settings.parsimonious else ""
        fitted = f"Each gene was fitted by maximum likelihood{shared}"
        yield f"{fitted}, and likelihood-ratio statistics {_CALIBRATIONS[calibration]}."
    else:
        if len(counts) > 1:
            yield "The two kinds of count were fitted apart, and their evidence was added where both bear on a test."
        yield (
            "Dispersions were given an empirical Bayes prior that depends on depth, and likelihood-ratio "
            "p-values were averaged over each gene's posterior."
        )


def _corrections(applied: list[Applied], counts: set[str]) -> Iterator[str]:
    records = [x.samples for x in applied]
    if sizes := dict.fromkeys(_SIZES[x.library_sizes] for x in records if x.library_sizes and "totals" in counts):
        gc = ["each sample's response to GC content (Pickrell et al. 2010)"] * any(x.gc for x in records)
        yield f"Totals were corrected for {listed([*sizes, *gc, *records[0].covariates])}."
    names = {"dna": "the DNA controls", "table": "a table of per-gene values"}
    if sources := [name for key, name in names.items() if any(key in x.bias_sources for x in records)]:
        yield f"Mapping bias was taken from {listed(sources)}."
    if any(x.centred for x in records):
        yield "Each sample's allelic ratios were centred on its typical autosomal gene."
    if any("inbreds" in x.bias_sources for x in records):
        yield "Reads that the inbred samples showed to be assigned to the wrong strain were allowed for."
    if any(x.skew_corrected for x in records):
        yield "X-linked genes were corrected for each female's skew of X inactivation."
    weighted = [library for x in records if x.weighted for library in x.poor_libraries]
    if poor := dict.fromkeys(library.sample for library in weighted if library.counts in counts):
        yield f"Libraries that were much noisier than their replicates got less weight ({listed(poor, 20)})."


def _tests(settings: Settings, fits: list[FitRecord], names: dict[str, str]) -> Iterator[str]:
    tests = {test for fit in fits for test in fit.tests}
    tests -= {"strain_allelic", "strain_total"} if "strain" in tests and "consistency" not in tests else set()
    tested = listed(dict.fromkeys(name for test, name in names.items() if test in tests))
    yield f"We tested for {tested}, at a false discovery rate of {settings.fdr:g} (Benjamini and Hochberg 1995)."
    if any(fit.allelic or fit.total for fit in fits):
        where = "every test" if fits[0].shared_noise_in_tests else "the imprinting calls"
        yield (
            "Noise shared by the samples of a cross was estimated from the genome-wide differences between the "
            f"reciprocal crosses, and allowed for in {where}."
        )
    if any(fit.unreplicated for fit in fits):
        yield (
            "With one sample per cross, each gene was also judged against the genome-wide distributions of strain "
            "effects, parent effects and dispersions, which were estimated by expectation-maximisation."
        )


def _calls(settings: Settings, applied: list[Applied]) -> Iterator[str]:
    calls = [x.calls for x in applied if x.calls]
    if any(x.imprinting for x in calls):
        yield (
            "Imprinting was called only for genes with allele counts, against a null of up to 51:49, and as strong if "
            f"the 95% interval lay beyond {as_ratio(settings.min_effect)}. A gene was called biallelic if both alleles "
            f"were expressed and an equivalence test put each parent's share below {settings.near_balance:.0%}."
        )
        if settings.maternal_copies > 1:
            yield "These ratios and shares are per copy of the genome."
    if any(x.imprinting and x.odd_litters for x in calls):
        where = "As" if all(x.odd_litters for x in calls) else "In levels where"
        yield f"{where} the shared noise had heavy tails, a call also needed both crosses to lean to the same parent."
    if causes := dict.fromkeys(_UNCONFIRMED[reason] for x in calls for reason in x.unconfirmed):
        yield f"Maternal genes that could be explained by {' or by '.join(causes)} were not counted as imprinted."
    if any(x.regulation for x in calls):
        yield "Cis and trans regulation were classified after McManus et al. 2010."


def _error_rate(verdict: Verdict) -> Iterator[str]:
    if verdict.held is not None:
        outcome = "held" if verdict.held else "did not hold, so the calls may have more errors than stated"
        yield (
            f"In mock reciprocal crosses, made by splitting a cross, {verdict.rate:.1%} of p-values fell below 0.05. "
            f"By these and the false calls, the error rate between replicates {outcome}."
        )


def _levels(results: Results, names: dict[str, str]) -> Iterator[str]:
    compared, settings = results.calls.levels, results.settings
    if compared is None:
        return
    yield f"Each of the {len(results.applied)} levels of {' and '.join(settings.split_columns)} had its own fit."
    tested = [name for name, x in compared.filter(regex="_(between|contrast)_p$").items() if x.notna().any()]
    if effects := [names[effect] for effect in MAIN_EFFECTS if f"{effect}_between_p" in tested]:
        pair = f", and between {listed(settings.contrast)}" * any("contrast" in str(name) for name in tested)
        yield (
            f"We compared {listed(effects)} among the levels{pair}, by a weighted F test on the arcsine scale, with "
            "standard errors from profile-likelihood intervals."
        )
    if compared["levels_tested"].max() > 1:
        yield (
            "Evidence of imprinting was shared between levels by an empirical Bayes mixture over the size of a gene's "
            "effect and the share of levels that have it, allowing for errors that are correlated between levels. A "
            "gene was called imprinted in some levels only, or as switching parent, only if its effect was shown to "
            "differ between them."
        )
