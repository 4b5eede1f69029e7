"""A notebook's sentences, tables and figures. Each is marked, so that the report can collect it."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trecase.frames import replacing, write_tsv
from trecase.plots import style
from trecase.report.templates import sentence_html, table_html
from trecase.tables.levels import Level

#: More levels than this are summed up in one panel, where a figure can do that.
MOST_PANELS = 6
_PAGE_INCHES = 10.0
_TITLE_PAD = 18  # points: room for a legend
_MOST_UNFOLDED = 3
_LEFT = "<style>.trecase td.text, .trecase th.text {text-align: left}</style>"


class Page:
    """Shows results in a notebook, and keeps copies in the `results/` and `figures/` of `output`."""

    def __init__(self, output: str | Path) -> None:
        self.folder = Path(output).expanduser().resolve()
        self.style = dict(style.RC)
        self.figures: dict[str, Figure] = {}
        self._ended = False

    def file_for(self, name: str) -> Path:
        return self.folder / name

    def say(self, text: str, **marks: Any) -> None:
        """Show a computed sentence. It is plain text, with names of settings or columns in backticks."""
        self._html(_paragraph(text), text, **marks)

    def say_all(self, texts: Iterable[str]) -> None:
        """Show a sentence for each level or cross. Of many, all but the first are folded away."""
        texts = list(texts)
        shown = len(texts) if len(texts) <= _MOST_UNFOLDED else 1
        for text in texts[:shown]:
            self.say(text)
        if rest := texts[shown:]:
            folded = "".join(map(_paragraph, rest))
            self._html(f"<details><summary>{len(rest)} more</summary>{folded}</details>", "\n".join(rest))

    def conclude(self, text: str) -> None:
        """Show a sentence that the report's front page repeats."""
        self._html(_paragraph(text, bold=True), text, conclusion=text)

    def add_to_methods(self, text: str) -> None:
        """Show a sentence on what was done, which the report's methods paragraph repeats."""
        self._html(_paragraph(text), text, method=text)

    def does_not_apply(self, text: str, *, front: bool = True) -> None:
        """Say why the notebook has nothing to do. It says no more, and its page in the report ends here.

        Without `front`, the front page leaves the notebook out.
        """
        self._html(_paragraph(text, bold=True), text, last=True, **{"conclusion": text} if front else {})
        self._ended = True

    def show(self, table: pd.DataFrame, most: int = 60) -> None:
        """Show the first rows of a table, without its index and the columns that are empty in them."""
        if len(table):
            rows = table.head(most)
            rows = rows.loc[:, (rows.notna() & (rows.astype(object) != "")).any().to_numpy()]
            rest = f"<p>The first {most} of {len(table):,} rows.</p>" if len(table) > most else ""
            self._html(_LEFT + table_html(rows) + rest, rows.to_string(index=False))

    def show_records(self, records: Mapping[str, Any]) -> None:
        """Show one of `trecase.records` for each level: a row per field, and a column per level."""
        fields = pd.json_normalize([asdict(record) for record in records.values()]).dropna(axis="columns", how="all")
        values = fields.map(lambda x: ", ".join(x) if isinstance(x, tuple) else x).astype(object).T
        values.columns = [level or "value" for level in records]
        self.show(values.reset_index(names="applied", allow_duplicates=True))

    def save(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Write `results/NAME.tsv`, and return the table."""
        write_tsv(table, self.file_for(f"results/{name}.tsv"))
        return table

    @contextmanager
    def figure(
        self,
        name: str,
        caption: str,
        *,
        panels: int = 1,
        columns: int = 3,
        size: tuple[float, float] | None = None,
        front: bool = False,
        squeeze: bool = True,
        **shared: Any,
    ) -> Iterator[Any]:
        """Axes to draw on, which are then shown, saved as `figures/NAME.svg` and kept as `figures[NAME]`.

        Args:
            caption: how to read the figure.
            panels: with more than one, a list of axes is given, in rows of `columns`.
            size: of the whole figure, in inches.
            front: whether the report's front page shows it too.
            squeeze: if false, a list is given for one panel too.
            shared: keywords of `Figure.subplots`, such as `sharey`.
        """
        columns = min(columns, panels)
        rows = -(-panels // columns)
        width = min(5.5, _PAGE_INCHES / columns)
        height = min(3.9, width * (0.95 if rows < 3 else 0.72))
        with style.applied(self.style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its fonts
            figure = Figure(size or (width * columns, height * rows), layout="constrained")
            axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
            for spare in axes[panels:]:
                spare.remove()
            yield axes[0] if panels == 1 and squeeze else axes[:panels]
            svg = as_svg(figure)
        self.figures[name] = figure
        with replacing(self.file_for(f"figures/{name}.svg")) as file:
            file.write_text(svg, encoding="utf-8")
        # In a notebook that is not trusted, JupyterLab shows no SVG output, but does show an image in HTML.
        image = f'<img src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
        marks = {"figure": name, "caption": caption, "front": front}
        bundle = {"image/svg+xml": svg, "text/html": image, "text/plain": caption}
        display(bundle, raw=True, metadata={"trecase": marks})
        self._html(f'<p class="caption"><em>{sentence_html(caption)}</em></p>', caption, caption_of=name)

    def each_level(
        self,
        name: str,
        caption: str,
        levels: list[Level],
        draw: Callable[..., Any],
        *,
        overlay: bool = False,
        **layout: Any,
    ) -> None:
        """A figure with a panel for each level, drawn by `draw(level, ax=ax)`. With no level, nothing.

        With `overlay`, more than `MOST_PANELS` levels share one panel.
        """
        if not levels:
            return
        together = overlay and len(levels) > MOST_PANELS
        caption += f" The {len(levels)} levels are drawn together." * together
        layout = {"columns": 2 if len(levels) == 4 else 3, "panels": 1 if together else len(levels)} | layout
        with self.figure(name, caption, squeeze=False, **layout) as axes:
            for level, ax in zip(levels, cycle(axes)):
                draw(level, ax=ax)
                if level.name and not together:
                    ax.set_title(style.short(level.name, 36), pad=_TITLE_PAD if _legend_is_above(ax) else None)
            for ax in axes[1:]:
                if ax.get_legend() and _legend_words(ax) == _legend_words(axes[0]):
                    ax.get_legend().remove()

    def _html(self, html: str, text: str, **marks: Any) -> None:
        if not self._ended:
            wrapped = f'<div class="trecase tex2jax_ignore mathjax_ignore">{html}</div>'
            display({"text/html": wrapped, "text/plain": text}, raw=True, metadata={"trecase": marks})


def as_svg(figure: Figure) -> str:
    """Its layout is then fixed, which spares `savefig` a trial drawing."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    stream = io.StringIO()
    figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()


def _legend_words(ax: Axes) -> list[str]:
    legend = ax.get_legend()
    return [text.get_text() for text in legend.get_texts()] if legend else []


def _legend_is_above(ax: Axes) -> bool:
    legend = ax.get_legend()
    return legend is not None and legend.get_bbox_to_anchor().y0 >= ax.bbox.y1 - 1


def _paragraph(text: str, *, bold: bool = False) -> str:
    return f"<p><strong>{sentence_html(text)}</strong></p>" if bold else f"<p>{sentence_html(text)}</p>"
