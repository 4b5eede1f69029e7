"""The equivalence classes of salmon and kallisto: how many reads fit each set of transcripts."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trecase.errors import InputError
from trecase.experiment import Floats
from trecase.readers.files import open_text, reading

_BUS_HEADER = struct.Struct("<4s3II")
_BUS_RECORD = np.dtype([("tags", "V16"), ("class", "<i4"), ("reads", "<u4"), ("flags", "V8")])
_BUS_BLOCK = 1_000_000


class Classes(NamedTuple):
    """`members` are places in `transcripts`. There is one list of them, and one count, per class."""

    transcripts: list[str]
    members: list[list[int]]
    reads: Floats
    files: list[Path]


def find_classes(folder: Path) -> Classes | None:
    """The classes in a sample's output folder, if the tool was asked to write them."""
    readers = {
        "aux_info/eq_classes.txt.gz": _salmon,
        "aux_info/eq_classes.txt": _salmon,
        "output.bus": _kallisto,
    }
    for name, read in readers.items():
        if (path := folder / name).is_file():
            try:
                classes = read(path)
                if all(0 <= min(x) <= max(x) < len(classes.transcripts) for x in classes.members):
                    return classes
            except InputError:
                raise
            except (ValueError, StopIteration, OverflowError, struct.error):
                pass
            raise InputError(f"{path} is cut short, or does not fit the files beside it. Copy them again.")
    return None


def _salmon(path: Path) -> Classes:
    """Two counts, the transcripts, then a line per class: its size, members, any weights, and reads."""
    members, reads = [], []
    with open_text(path) as stream:
        transcripts, classes = int(next(stream)), int(next(stream))
        names = [next(stream).strip() for _ in range(transcripts)]
        for _ in range(classes):
            size, *cells, count = next(stream).split()
            members.append([int(cell) for cell in cells[: int(size)]])
            reads.append(int(count))
    return Classes(names, members, np.array(reads, np.uint32).astype(float), [path])


def _kallisto(path: Path) -> Classes:
    files = [path, path.with_name("transcripts.txt"), path.with_name("matrix.ec")]
    with open_text(files[1]) as names, open_text(files[2]) as lines:
        transcripts = names.read().split()
        members = [[int(cell) for cell in line.partition("\t")[2].split(",")] for line in lines]
    reads = np.zeros(len(members))
    with reading(path), path.open("rb") as stream:
        magic, *_, comment = _BUS_HEADER.unpack(stream.read(_BUS_HEADER.size))
        stream.seek(comment, 1)
        while block := stream.read(_BUS_BLOCK * _BUS_RECORD.itemsize):
            records = np.frombuffer(block, _BUS_RECORD)
            if magic != b"BUS\0" or records["class"].max() >= len(members):
                raise ValueError
            reads += np.bincount(records["class"], records["reads"], len(members))
    return Classes(transcripts, members, reads, files)
