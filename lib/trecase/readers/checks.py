"""The checks once all counts are read: what cannot be analysed, what is odd, and what was given to no effect."""

import numpy as np

from trecase.errors import InputError
from trecase.experiment import Flags, Floats
from trecase.readers.count_file import paired_endings
from trecase.readers.names import name_key
from trecase.readers.sheet import PLACEHOLDER
from trecase.readers.study import CountMatrices, StudyInput
from trecase.settings import CountingSettings, Settings
from trecase.text import listed, percentage, suggestion

_DEEP = 200  # allele-specific reads, from which equal counts of the two alleles are unlikely
#: The settings that only some counts have a use for, and what that use is.
_PURPOSES = {
    **dict.fromkeys(CountingSettings.model_fields, "it is for counting BAM, CRAM or SAM files"),
    "vcf": "it orients reads at SNPs, and these counts are per gene",
    "vcf_samples": "no VCF was read",
    "snp_spacing": "it chooses among ASEReadCounter's SNPs",
    "transcripts": "it gives the genes of salmon's and kallisto's transcripts",
    "strandedness": "these counts have no strands to choose from",
}


def checked_counts(counts: CountMatrices) -> tuple[Floats, Floats, Floats]:
    """Totals and the reads of strains A and B. Refuses what cannot be analysed and notes what is odd."""
    total, a, b = counts.assemble()
    samples = counts.sheet.samples
    f1, rna = counts.sheet.f1, (samples["assay"] == "rna").to_numpy()
    allelic = a + b
    has_total, has_alleles = (np.sum(x, axis=0, where=x > 0) > 0 for x in (total, allelic))
    empty = ~has_total & ~has_alleles
    unused = empty & ~f1 & np.isin(np.arange(len(samples)), list(counts.in_files))
    if unused.any() and has_alleles[f1].any() and not has_total.any():
        counts.notes.append(
            f"With no totals and no reads counted by strain, these inbreds add nothing: {_names(counts, unused)}."
        )
        a[:, unused] = b[:, unused] = np.nan
        empty &= ~unused
    _refuse_empty_samples(counts, empty)
    _refuse_per_million(counts, np.sum(total, axis=0, where=total > 0))
    if f1.any() and not has_alleles[f1].any() and not np.isnan(allelic[:, f1]).all():
        counts.notes.append(
            "Every allele count of the F1s is zero, so nothing can be said about allelic imbalance; only the "
            "totals were analysed. Check the counting step: its SNPs and chromosome names."
        )
        a[:, ~has_alleles] = b[:, ~has_alleles] = np.nan
    elif has_alleles[f1].any() and not has_alleles[f1].all():
        counts.notes.append(f"These F1s have no allele-specific reads: {_names(counts, f1 & ~has_alleles)}.")
    if has_total[rna].any() and not has_total[rna].all():
        counts.notes.append(f"These samples have no total counts: {_names(counts, rna & ~has_total)}.")
    total[:, ~has_total] = np.nan
    _refuse_shared_reads(counts, total, a, b, f1)
    _note_overlap(counts, total, allelic)
    if counts.not_in_sheet:
        counts.notes.append(
            f"In the counts but not in the sheet, so not used: {listed(dict.fromkeys(counts.not_in_sheet))}."
        )
    return total, a, b


def _names(counts: CountMatrices, samples: Flags) -> str:
    return listed(counts.sheet.names[i] for i in np.flatnonzero(samples))


def _refuse_empty_samples(counts: CountMatrices, empty: Flags) -> None:
    if empty.any():
        first, others = int(empty.argmax()), list(dict.fromkeys(counts.not_in_sheet))
        found = f" The counts also have {listed(others)}." if others else ""
        raise InputError(
            f"{counts.sheet.table.place(first)}: there are no counts, or only zeros, for sample "
            f"{_names(counts, empty)}.{found}{suggestion(counts.sheet.names[first], others)} "
            "Correct the name, or remove the row."
        )


def _refuse_per_million(counts: CountMatrices, sums: Floats) -> None:
    """Rounded TPMs are whole numbers, but real libraries do not all hold a million reads."""
    unsized = counts.sheet.samples["library_size"].isna().all()
    if unsized and len(sums) > 2 and (abs(sums / 1e6 - 1) < 0.002).all():
        raise InputError(
            f"{counts.origins.get(('total', 0), 'The counts')}: every sample's totals add up to one "
            "million, as TPMs do. Supply raw read counts; if these are raw, give `library_size` in the sheet."
        )


def _refuse_shared_reads(counts: CountMatrices, total: Floats, a: Floats, b: Floats, f1: Flags) -> None:
    """Rounded EM counts leave no read unassigned, and split a gene without SNPs exactly in half."""
    deep = (a + b >= _DEEP) & f1
    if not deep.any() or (deep & (total > a + b + 1)).sum() > 0.01 * deep.sum():
        return
    if (deep & (total > 0)).any():
        counts.notes.append(
            "The allele counts add up to the totals. They were taken as reads that were seen to carry an "
            "allele; estimates that also share out the other reads overstate their precision."
        )
    judged = deep.sum(axis=1) >= 3
    deep, a, b = deep[judged], a[judged], b[judged]
    tied = np.all(abs(a - b) <= 1, axis=1, where=deep).sum()
    by_chance = np.prod(1.6 / np.sqrt(np.fmax(a + b, _DEEP)), axis=1, where=deep).sum()
    if 3 * by_chance + 10 < tied < len(a) / 2:
        raise InputError(
            f"{counts.origins.get(('a', 0), 'The counts')}: in {tied:,} well-covered genes the alleles "
            "have equal counts in every sample, far more than chance allows, as when reads that fit both "
            "alleles are divided between them. Supply only reads that tell the alleles apart."
        )


def _note_overlap(counts: CountMatrices, total: Floats, allelic: Floats) -> None:
    """How well totals and allele counts fit each other."""
    with_total, with_alleles = (~np.isnan(x).all(axis=1) for x in (total, allelic))
    if not (with_total.any() and with_alleles.any()):
        return
    if (lacking := with_alleles & ~with_total).any():
        genes, both = counts.genes, (with_alleles & with_total).sum()
        if not both:
            raise InputError(
                f"The totals ({genes[with_total.argmax()]}, ...) and the allele counts "
                f"({genes[with_alleles.argmax()]}, ...) have no gene in common. Use the same ids in both."
            )
        counts.notes.append(
            f"{percentage(both, with_alleles.sum())} of the genes with allele counts were matched to totals; "
            f"not matched: {listed((genes[i] for i in np.flatnonzero(lacking)), 3)}."
        )
    if (over := allelic > total).any():
        cells = percentage(over.sum(), np.isfinite(allelic + total).sum())
        counts.notes.append(
            f"The two allele counts exceed the total in {cells} of gene-sample cells "
            f"({over.any(axis=1).sum():,} genes), as when a read is counted at each of its SNPs or totals "
            "cover only exons. They were analysed as given."
        )


def check_unused(study: StudyInput) -> None:
    """A setting or file that had no effect is an error or a note."""
    _check_columns(study)
    _check_files(study)
    _check_alleles(study)
    settings, used = study.settings, set(study.used)
    if settings.vcf in study.files:
        used |= {"vcf", "vcf_samples"}
        if others := [
            name for name in settings.vcf_samples if name_key(name) not in map(name_key, study.sheet.strains)
        ]:
            study.note(f"`vcf_samples` names {listed(others)}, which the sheet lacks, so that was not used.")
    for key, purpose in _PURPOSES.items():
        given = key in study.tables or getattr(settings, key) != Settings.model_fields[key].default
        if given and key not in used:
            study.note(f"`{key}` was not used: {purpose}.")
    if "sample" in settings.columns and "columns" not in used:
        study.note(
            f"`columns` gives `{settings.columns['sample']}` as `sample`, which no count file has. It was not used."
        )


def _check_files(study: StudyInput) -> None:
    sources = {source.rpartition(" (column ")[0] or source for source in study.matrices.sources}
    for role, names in study.count_tables.items():
        idle = [name for name in dict.fromkeys(names) if name not in sources]
        if role and sources and not study.estimated and not sources & set(names):
            raise InputError(
                f"{listed(idle, 3)}: `counts` gives this as `{role}`, but it has no such counts for the sheet's "
                "samples. Check the key and the titles, or remove the entry."
            )
        if idle:
            study.note(f"No counts were taken from {listed(_short(name) for name in idle)}.")


def _short(path: str) -> str:
    """A file with its folder, which may be what names the sample."""
    return "/".join(path.replace("\\", "/").split("/")[-2:])


def _check_alleles(study: StudyInput) -> None:
    named, counts = study.settings.alleles, study.matrices
    has_alleles = any(slot in ("a", "b") for slot, _ in counts.origins)
    if not study.estimated and (unmet := [name for name in named if name not in study.met]):
        study.note(f"`alleles` names {listed(unmet)}, which the counts that were read do not use.")
    if has_alleles or list(study.count_tables) == ["total"] or study.estimated or not counts.origins:
        return
    endings = paired_endings(counts.genes)
    hint = f"Most genes have two rows, which end in {listed(endings)}. If these are alleles, name them in `alleles`."
    if study.sheet.f1.any() and (lost := [name for name in named if name in study.allele_names]):
        raise InputError(
            f"`alleles` names {listed(lost)}, but the counts ({next(iter(counts.origins.values()))}) gave only totals. "
            + (hint if endings else "Use the names that their columns, files, genes or transcripts have.")
            + " To analyse totals alone, remove `alleles`."
        )
    if endings:
        study.note(hint)


def _check_columns(study: StudyInput) -> None:
    """A column that the settings name and no file has is a mistake, not missing data."""
    for label, pattern in study.settings.columns.items():
        for sample, name in enumerate(study.sheet.names):
            slot, column = study.slot(label, sample), study.sheet.fill(pattern, sample)
            if slot and column and (slot, sample) not in study.matrices.origins:
                advice = "What stands in braces must be a column of the sheet. " * bool(PLACEHOLDER.search(column))
                raise InputError(
                    f"No count file has the column `{column}` for sample {name}, which `columns` gives as "
                    f"`{label}`. {advice}Correct the setting or the sheet."
                )
