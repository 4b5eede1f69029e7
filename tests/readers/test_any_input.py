"""Whatever the input, the result is a sound Experiment or an InputError."""

import os
import random
import re
from contextlib import suppress

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from strict import no_warnings
from trecase import InputError
from trecase.readers import load
from trecase.readers.draft import draft
from trecase.settings import Settings
from trecase.settings.file import read_settings

ROUNDS = int(os.environ.get("TRECASE_FUZZ_ROUNDS", 25))
WORDS = [
    *(
        "gene",
        "sample",
        "total",
        "mother",
        "father",
        "B6",
        "CAST",
        "maternal",
        "s1",
        "s2",
        "s1_B6",
        "g1",
        "g2",
    ),
    *(
        "chrom",
        "gc",
        "bias",
        "start",
        "expression",
        "symbol",
        "tau",
        "sex",
        "allele",
        "count",
        "X",
        "location",
    ),
    *(
        "",
        "",
        " ",
        "NA",
        "0",
        "1",
        "7",
        "-1",
        "0.5",
        "1e400",
        "9" * 30,
        "1,234",
        '"',
        "#",
        "é",
        "{x}",
        "*",
        "_",
        "²",
    ),
]
cells = st.sampled_from(WORDS) | st.text(max_size=3)
tables = st.builds(
    lambda rows, mark: "\n".join(map(mark.join, rows)).encode(errors="replace"),
    st.integers(1, 5).flatmap(lambda n: st.lists(st.lists(cells, min_size=n, max_size=n + 1), max_size=5)),
    st.sampled_from("\t,; "),
)
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=8 * ROUNDS,
    suppress_health_check=list(HealthCheck),
)
pytestmark = no_warnings


def assert_sound(read):
    for counts in (read.total, read.a, read.b):
        given = counts[~np.isnan(counts)]
        assert counts.shape == (len(read.genes), len(read.samples))
        assert (np.isfinite(given) & (given >= 0) & (given == given.round())).all()
    assert (np.isnan(read.a) == np.isnan(read.b)).all()
    assert read.genes["gene"].is_unique
    assert not read.genes[["gene", "chrom", "symbol", "known"]].isna().any(axis=None)
    assert not read.samples.drop(columns=["tau", "library_size"]).isna().any(axis=None)


def damaged(data, rng):
    """Replace a cell or a column, drop, repeat or exchange lines, or cut the file short."""
    lines = [re.split(rb"([\t, ])", line) for line in data.split(b"\n")]
    row, other, word = rng.randrange(len(lines)), rng.randrange(len(lines)), rng.choice(WORDS).encode()
    column = 2 * rng.randrange((len(lines[row]) + 1) // 2)
    match rng.randrange(7):
        case 0 | 1:
            lines[row][column] = word
        case 2:
            for line in lines[1:]:
                line[column : column + 1] = [word] * (column < len(line))
        case 3:
            del lines[min(row, other) : max(row, other)]
        case 4:
            lines.insert(other, lines[row])
        case 5:
            lines = [line[:column] + line[column + 2 :] for line in lines]
        case 6:
            return data[: rng.randrange(len(data) + 1)]
    return b"\n".join(map(b"".join, lines))


@seeded
@given(
    st.sampled_from(["counts", "samples", "genes", "bias", "known_imprinted", "maternal_tissue"]),
    tables | st.binary(max_size=30),
)
def test_any_table(study, key, table):
    with suppress(InputError):
        assert_sound(study(**{key: table}))


@seeded
@given(tables)
def test_any_table_to_draft_from(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("draft")
    (folder / "counts.tsv").write_bytes(table)
    with suppress(InputError):
        assert read_settings(draft(folder / "counts.tsv", folder)[0]).samples.is_file()


@seeded
@given(
    st.sampled_from(list(Settings.model_fields)),
    st.recursive(
        st.sampled_from(WORDS) | st.none() | st.floats() | st.integers() | st.booleans(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(cells, inner, max_size=2),
        max_leaves=4,
    ),
)
def test_any_setting(study, key, value):
    with suppress(InputError):
        assert_sound(study(**{key: value}))


def test_any_damage_to_a_tools_files(writer_of, tmp_path, each_format):
    given = writer_of(tmp_path, 6, 1).write(each_format)
    files, rng = load(given).files, random.Random(each_format)
    for _ in range(ROUNDS):
        path = rng.choice(files)
        whole = path.read_bytes()
        path.write_bytes(damaged(damaged(whole, rng), rng) if rng.random() < 0.3 else damaged(whole, rng))
        with suppress(InputError):
            assert_sound(load(given))
        path.write_bytes(whole)
