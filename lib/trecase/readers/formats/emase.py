"""EMASE and GBRS. Totals come from the expected counts, and alleles only from reads that were observed.

The expected counts share out the reads that fit both alleles, so 4:1 observed reads can become 800:200.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from trecase.errors import InputError
from trecase.readers.names import SAMPLE
from trecase.readers.source import Source
from trecase.readers.table import Table


def recognises(table: Table) -> bool:
    per_sample = table.header[0].lower() == "locus" and table.find(*SAMPLE) is None
    return per_sample and (table.has("total") or table.has("locus_uniq"))


def read(sources: Iterable[Source]) -> None:
    beside = {}
    for source in sources:
        sample, name = source.need_owner(), source.path.name if source.path else ""
        if ".isoforms." in name:
            raise InputError(
                f"{source.table.name} counts isoforms. Give the file *.genes.expected_read_counts."
            )
        if source.table.has("locus_uniq"):
            _read_unique(source, sample)
            continue
        total = source.counts(source.table.need("total"), 0, sample, estimated=True)
        if ".tpm" in name or abs(np.nansum(total) - 1e6) < 0.5 < np.abs(total - total.round()).sum():
            raise InputError(f"{source.table.name} holds TPMs. Give the file *.genes.expected_read_counts.")
        source.add("total", sample, source.gene_rows(0), total.round())
        if source.wants("a"):
            beside[sample] = (
                source.path and source.path.with_name(name.replace("expected_read", "alignment")),
                name,
            )
    for sample, (path, name) in beside.items():
        if ("a", sample) not in source.study.ledger.origins and path and path.name != name and path.is_file():
            _read_unique(replace(source, table=source.study.read(path), role="alleles"), sample)
        if ("a", sample) not in source.study.ledger.origins:
            source.study.note_estimated(
                "EMASE", "keep its two-haplotype *.genes.alignment_counts beside them"
            )


def _read_unique(source: Source, sample: int) -> None:
    table, rows = source.table, source.gene_rows(0)
    haplotypes = [title[5:] for title in table.header if title.lower().startswith("uniq_")]
    if len(haplotypes) != 2:
        # Unique among eight founders, a strain with more private SNPs would seem to be more expressed.
        source.study.note_estimated("EMASE", "align to the haplotypes of the two strains alone")
        return
    for haplotype, slot in zip(haplotypes, source.allele_slots(haplotypes, sample, "EMASE"), strict=True):
        source.add(slot, sample, rows, source.counts(table.need(f"uniq_{haplotype}"), 0, sample))
