"""The pages' templates. Everything that goes into one is escaped, unless it is `Markup`."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from trecase.text import counted

_LONG = 30
_TEMPLATES = Environment(
    loader=PackageLoader("trecase.report", "assets"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["counted"] = counted
_TEMPLATES.filters["sentence"] = lambda text: Markup(sentence_html(text))


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def sentence_html(text: str) -> str:
    """The text, escaped, with whatever is in backticks as code. No line breaks within 1e-5 or 45-55%."""
    text = re.sub(r"(?<![^\s(])\d[\d.]*e?-\d+%?(?![\w-])", r'<span class="number">\g<0></span>', escape(text))
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", text)


def table_html(table: pd.DataFrame) -> str:
    """The table without its index: numbers to three digits and on the right, text escaped."""
    sides = [_kind(column) for _, column in table.items()]

    def row(tag: str, values: Iterable[Any]) -> str:
        cells = (f'<{tag} class="{side}">{_cell(x)}</{tag}>' for side, x in zip(sides, values, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row("td", values) for values in table.itertuples(index=False))
    return f"<table><thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table>"


def _kind(column: pd.Series) -> str:
    """The class of its cells. A column of sentences is given room, so that it does not become a word to a line."""
    if column.dtype.kind in "iuf":
        return "number"
    return "text long" if any(len(str(x)) > _LONG for x in column) else "text"


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return sentence_html(str(value))
