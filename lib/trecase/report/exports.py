"""The results for other programs: a workbook, and tracks for a genome browser."""

import csv
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trecase import colours
from trecase.experiment import Flags, Floats
from trecase.frames import release_memory
from trecase.report.handover import Results
from trecase.report.xlsx import write_workbook
from trecase.tables.effects import higher_strain
from trecase.tables.levels import gene_names
from trecase.tables.supplement import sheets


def write_exports(results: Results, meanwhile: Callable[[], Any] = tuple) -> Any:
    """Write `results/genes.xlsx`, and `tracks/*.bed` if the genes have positions.

    Returns the result of `meanwhile`, which runs while the workbook is compressed.
    """
    _write_tracks(results)
    tables = sheets(results.fitted_levels, results.selected, results.checked, results.calls.levels)
    release_memory()
    (file := results.folder / "results" / "genes.xlsx").touch()
    with ThreadPoolExecutor(1) as pool:
        written, result = pool.submit(write_workbook, tables, file), meanwhile()
        written.result()
    return result


def _write_tracks(results: Results) -> None:
    levels, selected = results.fitted_levels, results.selected
    for number, level in enumerate(levels):
        prefix = f"{number + 1}_{re.sub(r'[^A-Za-z0-9_-]', '_', level.name)[:40]}." if level.name else ""
        kinds = {
            "imprinted": ("imprinted", level.table["parent_log2fc"].to_numpy(), "imprinting_fdr", colours.PARENTS),
            "strain": ("strain_effects", higher_strain(level), "strain_fdr", colours.STRAINS),
        }
        for key, (name, effect, fdr, pair) in kinds.items():
            if key in selected and level.whole.genes["start"].notna().any():
                rows = track(level.whole.genes, selected[key].flags[number], effect, level.table[fdr], pair)
                _write_bed(rows, results.folder / "tracks" / f"{prefix}{name}.bed")


def track(genes: pd.DataFrame, chosen: Flags, effect: Floats, fdr: pd.Series, pair: tuple[str, str]) -> pd.DataFrame:
    """BED9 rows of the chosen genes that have a place, in the colour of a negative or a positive effect."""
    rows = genes[chosen & (genes["chrom"] != "") & genes["start"].notna()]
    ends = rows["start"], rows["end"].fillna(rows["start"])
    start, end = np.maximum(np.minimum(*ends) - 1, 0).astype(int), np.maximum(*ends).astype(int)
    below, above = (",".join(map(str, bytes.fromhex(colour[1:]))) for colour in pair)
    columns = {
        "chrom": rows["accession"].where(rows["accession"] != "", rows["chrom"]).str.replace(r"\s", "_", regex=True),
        "start": start,  # BED counts from 0
        "end": end,
        "name": gene_names(rows).str.replace(r"\s", "_", regex=True),
        "score": np.minimum(-10 * np.log10(np.maximum(fdr[rows.index], 1e-100)), 1000).astype(int),
        "strand": ".",
        "thick_start": start,
        "thick_end": end,
        "colour": np.where(effect[rows.index] < 0, below, above),
    }
    return pd.DataFrame(columns).sort_values(["chrom", "start"])


def _write_bed(rows: pd.DataFrame, path: Path) -> None:
    if len(rows):
        path.parent.mkdir(exist_ok=True)
        lines = rows.to_csv(sep="\t", header=False, index=False, lineterminator="\n", quoting=csv.QUOTE_NONE)
        path.write_text(f'track name="{path.stem}" itemRgb="On"\n{lines}', encoding="utf-8")
