"""The gene table and the counts, packed for the front page's script, which unpacks only what is looked at."""

import base64
import json
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from trecase.report.handover import Results
from trecase.report.sentences.effects import strain_word
from trecase.tables import patterns
from trecase.tables.levels import Level, strain_b_name
from trecase.tables.samples import sample_groups

GENES_PER_BLOCK = 1024
_CALLS = ("imprinting", "imprinting_strength", "imprinting_shared", "regulation", "x_inactivation")
_WORDS = ("status", "model", *_CALLS, "note")
_FDRS = ("imprinting_fdr", "strain_fdr")
_EFFECTS = tuple(f"{effect}_log2fc{part}" for effect in ("parent", "strain") for part in ("", "_low", "_high"))
_CROSSES = ("maternal_share_ab", "maternal_share_ba", "crosses_agree")
_KEPT_BITS = 0xFFFFFF00  # of a float32: four to five digits, which compress far better than seven


def layout(results: Results, levels: list[Level]) -> dict[str, Any]:
    """What the script needs before it reads any block."""
    experiment, settings = results.stage.summed, results.settings
    samples = sample_groups(experiment, results.stage.summed_table)
    samples = samples.join(experiment.samples[["strain_a", "strain_b"]].assign(level=experiment.level))
    words, compared = [name for name in _WORDS if name in results.fitted], results.calls.levels
    return {
        "genes": len(experiment.genes),
        "genesPerBlock": GENES_PER_BLOCK,
        "levels": [{"name": level.name, "strains": level.strains} for level in levels],
        "words": {name: list(results.fitted[name].unique()) for name in words},
        "columns": [*words, *_FDRS, *_EFFECTS, *_CROSSES, "reads"],
        "has": [name for name in (*words, *_FDRS) if any(level.has(name) for level in levels)],
        "patterns": {} if compared is None else patterns.IMPRINTED,
        "strainB": strain_b_name(experiment.samples),
        "samples": json.loads(samples.reset_index(names="column").to_json(orient="records")),
        "fdr": settings.fdr,
        "perCopy": settings.maternal_copies > 1,
        "strainWord": strain_word(levels),
    }


def blocks(results: Results, levels: list[Level], words: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Named blocks of deflated bytes as Base64, those that the page needs first coming first."""
    experiment = results.stage.summed
    names = {name: experiment.genes[name].tolist() for name in ("gene", "symbol", "chrom", "known")}
    if (compared := results.calls.levels) is not None:
        fdr, fdrs = results.settings.fdr, compared.filter(like="_between_fdr").dropna(axis="columns", how="all")
        differs = {str(name).split("_")[0]: (x <= fdr).astype(int).tolist() for name, x in fdrs.items()}
        names |= {"pattern": compared["pattern"].tolist(), "differs": differs}
    names["anywhere"] = patterns.anywhere(levels, compared).astype(int).tolist()
    yield "names", _packed(json.dumps(names).encode())
    for number, level in enumerate(levels):
        yield f"level-{number}", _packed(_planes(_numbers(level.table, words).view("<u4") & _KEPT_BITS))
    for number, start in enumerate(range(0, len(experiment.genes), GENES_PER_BLOCK)):
        counts = np.array([x[start : start + GENES_PER_BLOCK] for x in (experiment.total, experiment.a, experiment.b)])
        stored = np.nan_to_num(np.rint(counts) + 1).clip(0, 2**32 - 1)  # 0 stands for not measured
        yield f"counts-{number}", _packed(_planes(stored))


def _numbers(table: pd.DataFrame, words: dict[str, list[str]]) -> np.ndarray:
    """The columns of `layout` as rows. An FDR is stored as its log10, which a float32 can hold."""
    return np.array(
        [
            *(pd.Index(words[name]).get_indexer(table[name]) for name in words),
            *(np.log10(np.maximum(table[name], 1e-300)) for name in _FDRS),
            *(table[name].astype(float) for name in (*_EFFECTS, *_CROSSES)),
            np.fmax(table["mean_total"], table["mean_allelic"]),
        ],
        "<f4",
        order="C",
    )


def _planes(words: np.ndarray) -> bytes:
    """Every 32-bit word's first byte, then every second byte, and so on."""
    return np.ascontiguousarray(words, "<u4").reshape(-1, 1).view(np.uint8).T.tobytes()


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()
