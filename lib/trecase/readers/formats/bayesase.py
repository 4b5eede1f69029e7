"""BayesASE's tables: sam-compare's ten classes of reads, and the wide table of replicates."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from trecase.errors import InputError
from trecase.readers.count_file import CountFile
from trecase.readers.names import GENE
from trecase.readers.table import Table
from trecase.text import listed

_CLASSES = [
    [f"SAM_{own}_{name}" for name in ("ONLY_EXACT", "ONLY_SINGLE_INEXACT", "INEXACT_BETTER")]
    + [f"SAM_{own}_EXACT_SAM_{other}_INEXACT"]
    for own, other in ("AB", "BA")
] + [["BOTH_EXACT", "BOTH_INEXACT_EQUAL"]]
_REPLICATE = re.compile(r"counts_(.+)_g1_total_rep(\d+)", re.IGNORECASE)


def recognises(table: Table) -> bool:
    return table.has("BOTH_EXACT") or bool(replicates(table))


def replicates(table: Table) -> dict[str, tuple[str, str]]:
    """The wide table's samples, with their condition and number. Replicate k of condition C is `C_repk`."""
    matches = filter(None, map(_REPLICATE.fullmatch, table.header))
    return {f"{match[1]}_rep{match[2]}": (match[1], match[2]) for match in matches}


def read(files: Iterable[CountFile]) -> None:
    for file in files:
        gene = file.gene_column("FEATURE_ID", *GENE)
        rows = file.gene_rows(gene)
        tool, alleles = ("sam-compare", ("A", "B")) if file.table.has("BOTH_EXACT") else ("BayesASE", ("g1", "g2"))
        for sample, parts in [(file.need_owner(), _CLASSES)] if tool == "sam-compare" else _wide(file):
            slots = file.allele_slots(alleles, sample, tool)
            counts = [sum(file.counts(file.table.need(title), gene, sample) for title in part) for part in parts]
            for slot, reads in zip([*slots, "total"], [*counts[:2], sum(counts)], strict=True):
                file.add(slot, sample, rows, np.asarray(reads))


def _wide(file: CountFile) -> Iterator[tuple[int, list[list[str]]]]:
    """Each sample, with the titles of the columns that count one allele, the other, and neither."""
    names = replicates(file.table)
    if all(file.samples.named(name) is None for name in names):
        raise InputError(f"{file.table.name} holds the samples {listed(names)}. Name them so in the sheet.")
    for name, (condition, number) in names.items():
        if (sample := file.samples.named(name)) is None:
            file.study.matrices.not_in_sheet.append(name)
        else:
            yield sample, [[f"counts_{condition}_{x}_total_rep{number}"] for x in ("g1", "g2", "both")]
