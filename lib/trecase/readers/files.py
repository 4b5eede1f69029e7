"""Opening input files, plain or gzipped, with every failure as an `InputError`."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from trecase.errors import InputError
from trecase.readers.limits import check_limit
from trecase.settings.file import suggestion

_BLOCK = 8_000_000


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Explain whatever goes wrong with the file itself."""
    try:
        yield
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*")] if os.access(path.parent, os.R_OK) else []
        advice = suggestion(path.name, beside) or " Paths are relative to the settings file."
        raise InputError(f"{path}: no such file.{advice}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8, TSV or xlsx.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip file is damaged or cut short. Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def starts_with(path: Path, magic: bytes) -> bool:
    with reading(path), path.open("rb") as stream:
        return stream.read(len(magic)) == magic


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    opener = gzip.open if starts_with(path, b"\x1f\x8b") else open
    with reading(path), opener(path, "rt", encoding="utf-8-sig") as stream:
        yield stream


def text_blocks(path: Path) -> Iterator[str]:
    """The file's text in pieces that end at the end of a line, so that memory does not grow with it."""
    with open_text(path) as stream:
        while block := stream.read(_BLOCK):
            block += stream.readline(_BLOCK)
            check_limit("characters in a line", len(block) - block.rfind("\n", 0, -1), path)
            if "\0" in block:
                raise UnicodeError
            yield block if block.endswith("\n") else block + "\n"
