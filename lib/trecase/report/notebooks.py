"""An executed notebook as an offline page: formulas as MathML, and code folded."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from latex2mathml.converter import convert
from markupsafe import Markup, escape
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from trecase.report.sources import heading, image_of
from trecase.report.templates import render, sentence_html


class _MathRenderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


def render_notebook(notebook: NotebookNode, *, links: dict[str, str] | None = None, here: str = "") -> str:
    """The page, which needs no other file. `links` maps addresses to titles; `here` is its own, in `notebooks/`."""
    cells: list[dict[str, Any]] = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            renderer = _MathRenderer(escape=False, attachments=cell.get("attachments"), exclude_anchor_links=True)
            cells.append({"prose": Markup(MarkdownWithMath(renderer=renderer).render(cell.source))})
        elif cell.cell_type == "code" and cell.source.strip():
            cells.append(
                {
                    "label": "parameters" if "parameters" in cell.metadata.get("tags", []) else "code",
                    "code": Markup(highlight(cell.source, PythonLexer(), HtmlFormatter())),
                    "outputs": [_output(output, "../figures" if here else "figures") for output in cell.outputs],
                }
            )
            if any(output.get("metadata", {}).get("trecase", {}).get("last") for output in cell.outputs):
                break
    colours = Markup(HtmlFormatter().get_style_defs(".highlight"))
    return render("notebook.html", title=heading(notebook), cells=cells, links=links, here=here, colours=colours)


def write_pages(folder: Path, notebooks: dict[str, NotebookNode]) -> None:
    """Write each notebook's page, linked to the others and to the front page one folder up."""
    links = {"../index.html": "Report"} | {page_address(name): heading(nb) or name for name, nb in notebooks.items()}
    for name, notebook in notebooks.items():
        page = render_notebook(notebook, links=links, here=page_address(name))
        (folder / f"{name}.html").write_text(page, encoding="utf-8")


def page_address(name: str) -> str:
    return f"{quote(name)}.html"


def _output(output: NotebookNode, figures: str) -> Any:
    data = output.get("data", {})
    if name := output.get("metadata", {}).get("trecase", {}).get("caption_of"):
        caption = Markup(sentence_html(data["text/plain"]))
        return Markup('<p class="caption">{} <a href="{}/{}.svg">SVG</a></p>').format(caption, figures, quote(name))
    if "application/vnd.jupyter.widget-view+json" in data:
        return Markup('<p class="caption">This widget works when the notebook is open in JupyterLab.</p>')
    if image := image_of(data):
        return Markup('<img src="{}" alt="{}">').format(image, data.get("text/plain", ""))
    if "text/html" in data:
        return Markup(data["text/html"])
    if "text/markdown" in data:
        return Markup(MarkdownWithMath(renderer=_MathRenderer(escape=True)).render(data["text/markdown"]))
    text = data.get("text/plain") or output.get("text") or "\n".join(output.get("traceback", []))
    return Markup("<pre>{}</pre>").format(escape(strip_ansi(text))) if text else ""
