"""The gene table and the counts, packed for the front page's script, which unpacks only what is looked at."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import deflate
import numpy as np
import pandas as pd

from trecase.columns import MAIN_EFFECTS
from trecase.records import ONE_DIRECTION_NOTE
from trecase.report.handover import Results
from trecase.report.sentences.samples import tick_sentence
from trecase.tables import effects, patterns
from trecase.tables.gene import expected_shares, sample_groups
from trecase.tables.levels import Level, holds_values, strain_b_name
from trecase.text import aliases

GENES_PER_BLOCK = 1024
_WORDS = (
    *("status", "model", "note", "imprinting", "imprinting_strength", "imprinting_shared"),
    *("higher_strain", "regulation", "x_inactivation"),
)
_TESTS = ("imprinting", "strain", "strain_allelic", "strain_total", "sex_parent", "sex_strain", "dominance", "escape")
_RATIOS = (
    *(f"{effect}_log2fc{part}" for effect in (*MAIN_EFFECTS, "strain_total") for part in ("", "_low", "_high")),
    *(f"{effect}_{sex}_log2fc" for effect in MAIN_EFFECTS for sex in ("female", "male")),
    "dominance_log2fc",
)
#: Numbers are stored as whole ones, in units of one over this. Of an FDR, its log10 is.
_SCALES = {
    **{f"{test}_fdr": 1000 for test in _TESTS},
    **dict.fromkeys(_RATIOS, 1100),  # an odd multiple of 100 rounds to the same two decimals as the number itself
    **dict.fromkeys(["maternal_share_ab", "maternal_share_ba"], 10_000),
    **dict.fromkeys(["crosses_agree", "reads"], 1),
}


def packed(results: Results) -> tuple[dict[str, Any], Iterator[tuple[str, str]]]:
    """What the script needs at once; and named blocks of deflated bytes as Base64, the most needed first."""
    experiment, levels, compared = results.stage.summed, results.fitted_levels, results.calls.levels
    samples = sample_groups(experiment, results.stage.summed_table)
    samples = samples.join(experiment.samples[["strain_a", "strain_b"]].assign(level=experiment.level))
    selected = {key: x for key, x in results.selected.items() if x.genes or key in ("imprinted", "strain", "tested")}
    apart = any(level.has("strain_total_log2fc") for level in levels)
    tables = [_shown(level, apart) for level in levels]
    stored = [name for name in tables[0] if any(holds_values(table[name]) for table in tables)]
    words = {name: list(dict.fromkeys(word for x in tables for word in x[name].unique())) for name in _WORDS}
    layout = {
        "genes": len(experiment.genes),
        "genesPerBlock": GENES_PER_BLOCK,
        "levels": [{"name": level.name, "strains": level.strains} for level in levels],
        "samples": json.loads(samples.reset_index(names="column").to_json(orient="records")),
        "words": words,
        "scales": _SCALES,
        "stored": stored,
        "selections": [(key, selection.label) for key, selection in selected.items()],
        "patterns": {} if compared is None else patterns.IMPRINTED,
        "notesOfDesign": [ONE_DIRECTION_NOTE],
        "perCopy": results.settings.maternal_copies > 1,
        "strainB": strain_b_name(experiment.samples),
        "strainHeading": effects.strain_word(levels).removeprefix("a ").capitalize(),
        "totalsWord": effects.totals_word(levels).capitalize(),
        "ticks": tick_sentence(experiment),
    }

    def blocks() -> Iterator[tuple[str, bytes]]:
        yield "names", json.dumps(_names(experiment.genes, compared)).encode()
        yield "selections", np.packbits([x.flags for x in selected.values()], axis=-1, bitorder="little").tobytes()
        for number, table in enumerate(tables):
            yield f"level-{number}", _planes([_whole(table[name], words) for name in stored])
        shares = expected_shares(levels, np.arange(len(experiment.genes)))
        for number, start in enumerate(range(0, len(experiment.genes), GENES_PER_BLOCK)):
            block = slice(start, start + GENES_PER_BLOCK)
            total, a, b = (x[block] for x in (experiment.total, experiment.a, experiment.b))
            yield f"counts-{number}", _planes([total, a, b, np.where(a + b > 0, 1000 * shares[block], np.nan)])

    return layout, ((name, base64.b64encode(deflate.zlib_compress(x, 4)).decode()) for name, x in blocks())


def _shown(level: Level, apart: bool) -> dict[str, pd.Series]:
    """Where the effect on totals is shown `apart`, it does not also stand in for that between the alleles."""
    table = level.table.assign(
        higher_strain=effects.higher_strain_names(level),
        imprinting_shared=level.table.get("imprinting_shared", ""),
        reads=np.fmax(level.table["mean_total"], level.table["mean_allelic"]),
    )
    columns = {name: table[name] for name in (*_WORDS, *_SCALES) if name in table}
    if not apart:  # the test of the alleles is then that of `strain`
        del columns["strain_allelic_fdr"]
    for name in ("strain_log2fc", "strain_log2fc_low", "strain_log2fc_high") if apart else ():
        columns[name] = columns[name].mask(table["model"] == "trec")
    return columns


def _names(genes: pd.DataFrame, compared: pd.DataFrame | None) -> dict[str, Any]:
    names = {name: genes[name].tolist() for name in ("gene", "symbol", "chrom", "known")}
    others = (aliases(gene) + aliases(symbol) for gene, symbol in zip(names["gene"], names["symbol"], strict=True))
    pattern = {} if compared is None else {"pattern": compared["pattern"].tolist()}
    return names | pattern | {"aliases": {gene: parts for gene, parts in enumerate(others) if parts}}


def _whole(column: pd.Series, words: dict[str, list[str]]) -> np.ndarray:
    name = str(column.name)
    if name in words:
        codes, distinct = pd.factorize(column)
        return pd.Index(words[name]).get_indexer(distinct)[codes]
    values = column.to_numpy(float, na_value=np.nan)
    return _SCALES[name] * (np.log10(np.maximum(values, 1e-300)) if name.endswith("_fdr") else values)


def _planes(rows: list[np.ndarray]) -> bytes:
    """Every number's first byte, then every second byte, and so on, which compresses well.

    A number is rounded and doubled, with its sign in the lowest bit. 1, which would be minus zero, stands for NaN.
    """
    values = np.rint(rows)
    codes = np.where(np.isnan(values), 1, np.minimum(2 * np.abs(values), 2**32 - 2) + (values < 0))
    return codes.astype("<u4").reshape(-1, 1).view(np.uint8).T.tobytes()
