"""Numbers and names as words, and as HTML in which users' text stays text."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd


def counted(number: float, noun: str) -> str:
    """`1 gene`, `1,200 genes`."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def span(numbers: Iterable[int]) -> str:
    """`3 to 1,200`, or one number if they are all the same."""
    values = sorted(set(numbers))
    return " to ".join(f"{x:,}" for x in dict.fromkeys([values[0], values[-1]]))


def counted_span(numbers: Iterable[int], noun: str) -> str:
    """`3 to 1,200 genes`, or `1 gene`."""
    text = span(numbers)
    return f"{text} {noun}{'' if text == '1' else 's'}"


def as_ratio(share: float) -> str:
    """0.7 as 70:30."""
    return f"{100 * share:g}:{100 * (1 - share):g}"


def listed(names: Iterable[Any], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 12 more`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def gene_names(genes: pd.DataFrame) -> pd.Series:
    """Each gene's symbol, or its identifier where it has none."""
    return genes["gene"].mask(genes["symbol"].fillna("") != "", genes["symbol"]) if "symbol" in genes else genes["gene"]


def sentence_html(text: str) -> str:
    """The text, escaped, with whatever is in backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def table_html(table: pd.DataFrame) -> str:
    """The table without its index: numbers to three digits and on the right, text escaped."""
    sides = ["number" if dtype.kind in "iuf" else "text" for dtype in table.dtypes]

    def row(tag: str, values: Iterable[Any]) -> str:
        cells = (f'<{tag} class="{side}">{_cell(x)}</{tag}>' for side, x in zip(sides, values, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", values) for values in table.itertuples(index=False))
    return f"<table><thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table>"


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return sentence_html(str(value))
