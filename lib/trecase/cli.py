"""The `trecase` command. Each subcommand imports what it needs, so that `--help` is quick."""

import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from trecase import bundled
from trecase.errors import InputError, NotebookError
from trecase.mapping import simulate_bias_command

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Replace one value. May be repeated.")
]


class Size(StrEnum):
    quick = "quick"
    full = "full"


def _show_version(wanted: bool) -> None:
    if wanted:
        _console.print(f"trecase {version('trecase')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Imprinted genes and strain effects from allele-specific RNA-seq of reciprocal crosses."""


@app.command()
def run(
    params: Annotated[Path, typer.Argument(help="The settings file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="By default reports/NAME.")
    ] = None,
    changes: Changes = None,
) -> None:
    """Analyse a study and write its report."""
    with _reporting_failure():
        from trecase.run import pipeline

        _console.print(f"Report: {pipeline.run(params, output, _pairs(changes), _console)}")


@app.command()
def count(
    params: Annotated[Path, typer.Argument(help="The settings file, with alignments as `counts`.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="It is made if need be.")],
    changes: Changes = None,
) -> None:
    """Count BAM, CRAM or SAM files, and write counts.tsv, snps.tsv and files.tsv."""
    from trecase.run.count import write_counts

    with _reporting_failure():
        write_counts(params, output.expanduser(), _pairs(changes), _console)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be.")],
    counts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draft a sheet and settings for this count file.")
    ] = None,
) -> None:
    """Make a working copy: notebooks, settings templates and the example. Nothing is overwritten."""
    from trecase.readers.draft import draft

    folder = folder.expanduser()
    for line in bundled.make_working_copy(folder, draft(counts, folder) if counts else None):
        _console.print(line)


@app.command()
def upgrade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or one made by `trecase init`.")],
) -> None:
    """Replace the built-in notebooks of an earlier version. The old ones are kept beside them."""
    with _reporting_failure():
        from trecase.run.upgrade import upgrade

        for line in upgrade(folder):
            _console.print(line)


@app.command()
def study(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the studies.")] = None,
    size: Annotated[Size | None, typer.Option(help="By default quick.", case_sensitive=False)] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="By default reports/studies/NAME.")
    ] = None,
    changes: Changes = None,
) -> None:
    """Run a simulation study: a paper's reproduction, or the planner."""
    from trecase.run.study import run_study, study_titles

    if name is None:
        for known, title in study_titles().items():
            _console.print(f"{known:<24}{title}")
        return
    values = _pairs(changes) | ({"size": size.value} if size else {})
    with _reporting_failure():
        _console.print(f"Report: {run_study(name, output, values, _console)}")


app.command("simulate-bias")(simulate_bias_command)


def _pairs(changes: list[str] | None) -> dict[str, str]:
    pairs = {}
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: write KEY=VALUE, such as --set seed=1.")
        pairs[key.strip()] = value
    return pairs


@contextmanager
def _reporting_failure() -> Iterator[None]:
    """A signal is recorded, since a library that it interrupts may raise any error in its place."""
    signals = []

    def interrupt(number: int, _: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        if signals or isinstance(error, KeyboardInterrupt):
            reason = "Interrupted."
        elif isinstance(error, NotebookError | OSError | MemoryError):
            reason = f"Error: {str(error) or 'memory ran out.'}"
        elif isinstance(error.__context__, OSError) and not isinstance(error, InputError):
            reason = f"Error: {error.__context__}"  # as XlsxWriter wraps that of a full disk
        else:
            raise
        print(f"{reason}\nThe run did not finish. Any earlier results are as they were.", file=sys.stderr)
        raise typer.Exit(1) from None


def main() -> None:
    """Exit with 0 when done, 2 for bad input or settings, and 1 for anything else."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # by default, a tenth of a short run goes on searching the modules for garbage
    # jsonschema, which nbformat needs, would spend a second on this optional parser of web addresses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app(prog_name="trecase")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
