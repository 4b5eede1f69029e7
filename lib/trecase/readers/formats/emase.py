"""EMASE and GBRS. Totals come from the expected counts, and alleles only from reads that were observed.

The expected counts share out the reads that fit both alleles, so 4:1 observed reads can become 800:200.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from trecase.errors import InputError
from trecase.readers.names import SAMPLE
from trecase.readers.source import Source
from trecase.readers.table import Table

_REMEDY = "Give the file *.genes.expected_read_counts."


def recognises(table: Table) -> bool:
    return table.find(*SAMPLE) is None and (table.has("locus", "total") or table.has("locus", "locus_uniq"))


def read(sources: Iterable[Source]) -> None:
    beside: dict[int, Path | None] = {}
    for source in sources:
        sample, name = source.need_owner(), source.path.name if source.path else ""
        if ".isoforms." in name:
            raise InputError(f"{source.table.name} counts isoforms. {_REMEDY}")
        if source.table.has("locus_uniq"):
            _read_unique(source, sample)
            continue
        gene = source.gene_column("locus")
        total = source.counts(source.table.need("total"), gene, sample, estimated=True)
        if ".tpm" in name or abs(np.nansum(total) - 1e6) < 0.5 < np.abs(total - total.round()).sum():
            raise InputError(f"{source.table.name} holds TPMs. {_REMEDY}")
        source.add("total", sample, source.gene_rows(gene), total.round())
        if source.wants("a"):
            partner = name.replace("expected_read", "alignment")
            beside[sample] = source.path.with_name(partner) if source.path and partner != name else None
    study = source.study
    for sample, path in beside.items():
        if ("a", sample) in study.ledger.origins:
            continue
        if path and path.is_file():
            _read_unique(Source(study, study.read(path), path, "alleles", study.roster), sample)
        else:
            study.note_estimated("EMASE", "keep its *.genes.alignment_counts beside them")


def _read_unique(source: Source, sample: int) -> None:
    gene, table = source.gene_column("locus"), source.table
    haplotypes = [title[5:] for title in table.header if title.lower().startswith("uniq_")]
    if len(haplotypes) != 2:
        # Unique among eight founders, a strain with more private SNPs would seem to be more expressed.
        source.study.note_estimated("EMASE", "align to the haplotypes of the two strains alone")
        return
    rows = source.gene_rows(gene)
    for haplotype, slot in zip(haplotypes, source.allele_slots(haplotypes, sample, "EMASE"), strict=True):
        source.add(slot, sample, rows, source.counts(table.need(f"uniq_{haplotype}"), gene, sample))
