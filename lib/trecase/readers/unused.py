"""Settings and files that were given and had no effect. Each is an error or a note."""

from trecase.errors import InputError
from trecase.readers.haplotypes import paired_endings
from trecase.readers.names import name_key
from trecase.readers.sheet import PLACEHOLDER
from trecase.readers.study import StudyInput
from trecase.settings import CountingSettings, Settings
from trecase.text import listed

#: The settings that only some counts have a use for, and what that use is.
_PURPOSES = {
    **dict.fromkeys(CountingSettings.model_fields, "it is for counting BAM, CRAM or SAM files"),
    "vcf": "it orients reads at SNPs, and these counts are per gene",
    "vcf_samples": "no VCF was read",
    "snp_spacing": "it chooses among ASEReadCounter's SNPs",
    "transcripts": "it gives the genes of salmon's and kallisto's transcripts",
    "strandedness": "these counts have no strands to choose from",
}


def check_unused(study: StudyInput) -> None:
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
