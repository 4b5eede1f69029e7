"""The sample sheet, and its agreement with the settings."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd

from trecase.columns import GENES, IMBALANCE, SAMPLES
from trecase.errors import InputError
from trecase.experiment import PAIR, SAMPLE_COLUMNS, Flags, level_names, with_defaults
from trecase.readers.files import check_limit
from trecase.readers.names import MISSING, SAMPLE, SampleNames, name_key
from trecase.readers.table import Table, Texts
from trecase.settings import Settings
from trecase.text import listed, suggestion

PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")

_SPELLINGS = {
    "sample": (*SAMPLE, "id", "name"),
    "mother": ("mother", "dam", "maternal_strain"),
    "father": ("father", "sire", "paternal_strain"),
    "sex": ("sex", "gender"),
    "assay": ("assay",),
    "library_size": ("library_size", "lib_size", "librarysize"),
    "tau": ("tau",),
    "individual": ("individual",),
}
_REQUIRED = ("sample", "mother", "father")
_EMPTY = ("", "na", "nan", "n/a", "#n/a")  # `none` and `-` may well be a treatment
_SEXES = (
    dict.fromkeys((*MISSING, "u", "unknown", "?"), "")
    | dict.fromkeys(("f", "female", "xx", "♀"), "F")
    | dict.fromkeys(("m", "male", "xy", "♂"), "M")
)
_ASSAYS = dict.fromkeys((*_EMPTY, "rna", "mrna", "cdna", "rna-seq", "rnaseq"), "rna") | dict.fromkeys(
    ("dna", "gdna", "dna-seq", "dnaseq"), "dna"
)
_NOT_LEVELS = {"sample", "library_size", "used", "problem", "added_to", "topic", "text", *GENES, *SAMPLES, *IMBALANCE}


@dataclass(frozen=True, eq=False)
class Sheet:
    """`samples` is as `Experiment` holds it. `settings` spells columns and samples as the sheet does."""

    table: Table
    samples: pd.DataFrame
    settings: Settings

    @cached_property
    def names(self) -> list[str]:
        return list(self.samples["sample"])

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Each sample's strains A and B."""
        return list(zip(self.samples["strain_a"], self.samples["strain_b"], strict=True))

    @cached_property
    def strains(self) -> list[str]:
        return list(dict.fromkeys(strain for pair in self.pairs for strain in pair))

    @cached_property
    def f1(self) -> Flags:
        return (self.samples["mother"] != self.samples["father"]).to_numpy(bool)

    @cached_property
    def samples_by_name(self) -> SampleNames:
        return SampleNames(self.names, range(len(self.names)))

    def fill(self, pattern: str, sample: int) -> str:
        """Replace each `{column}` by the sample's cell, as typed."""

        def cell(match: re.Match[str]) -> str:
            column = self.table.find(*_SPELLINGS.get(name_key(match[1]), [match[1]]))
            return match[0] if column is None else self.table.cell(column, sample)

        return PLACEHOLDER.sub(cell, pattern)


def read_sheet(table: Table, settings: Settings) -> Sheet:
    check_limit("samples", len(table), table.name)
    if table.header[0] == "" and table.header.count("") == 1 and table.find(*_SPELLINGS["sample"]) is None:
        table = replace(table, header=["sample", *table.header[1:]])  # R's row names, or a DataFrame's index
    found = {name: (table.need if name in _REQUIRED else table.find)(*x) for name, x in _SPELLINGS.items()}
    at = {name: column for name, column in found.items() if column is not None}
    for name in _REQUIRED:
        table.refuse(table.text(at[name]) == "", at[name], f"fill in every sample's {name}")
    repeated = pd.Index(table.text(at["sample"])).duplicated()
    table.refuse(repeated, at["sample"], "that sample is listed twice. Give each sample one row")
    others = {title: table.need(title) for i, title in enumerate(table.header) if title and i not in at.values()}
    for column in others.values() if "assay" not in at else ():
        assays = np.array([_ASSAYS.get(text.lower(), "") for text in table.text(column)])
        if set(assays) == {"rna", "dna"}:
            table.refuse(assays == "dna", column, "title this column `assay`, or the DNA would be analysed as RNA")
    at |= {title: column for title, column in others.items() if title not in ("strain_a", "strain_b")}
    settings = _spelt_as_sheet(settings, table, at)
    samples = pd.DataFrame({name: _column(table, name, column) for name, column in at.items()})
    samples = with_defaults(samples, SAMPLE_COLUMNS)
    for key, names in (("covariates", settings.covariates), ("split_by", settings.split_columns)):
        for name in filter(at.__contains__, names):
            samples[name] = _factor(table, at[name], samples[name], samples["assay"] == "rna", key)
    return Sheet(table, *_with_strains(samples, settings, table.name))


def _column(table: Table, name: str, column: int) -> np.ndarray:
    if name == "sex":
        return _choice(table, column, _SEXES, "write F or M, or leave it empty")
    if name == "assay":
        return _choice(table, column, _ASSAYS, "write rna or dna")
    if name == "tau":
        return table.numbers(column, 0, 1)
    if name == "library_size":
        sizes = table.numbers(column, whole=True)
        table.refuse(sizes == 0, column, "give the sample's number of reads")
        return sizes
    return table.text(column)


def _factor(table: Table, column: int, values: pd.Series, rna: pd.Series, key: str) -> pd.Series:
    """A column that the setting `key` names. DNA needs no value: covariates adjust RNA, and levels borrow DNA."""
    texts = values.astype(str).fillna("")
    empty = texts.str.lower().isin(_EMPTY)
    table.refuse((empty & rna).to_numpy(), column, f"every RNA sample needs a value, because `{key}` names this column")
    if values.name in _SPELLINGS:  # sexes and strains have their own rules of spelling
        return values
    # `Liver` beside `liver` is a slip, but `Aa` beside `aa` is not.
    respelt = ~empty & (texts != texts.groupby(texts.str.lower()).transform("first"))
    advice = "an earlier row differs from it only in letter case. Spell them alike, or give them distinct names"
    table.refuse(respelt.to_numpy(), column, advice)
    return values.mask(empty, "")


def _choice(table: Table, column: int, meanings: dict[str, str], remedy: str) -> Texts:
    chosen = [meanings.get(text.lower()) for text in table.text(column)]
    table.refuse(np.array([choice is None for choice in chosen]), column, remedy)
    return np.array(chosen, dtype=object)


def _spelt_as_sheet(settings: Settings, table: Table, at: dict[str, int]) -> Settings:
    """Check the settings that name columns and samples."""

    def named(key: str, name: str, known: list[str], kind: str) -> str:
        matches = [name] if name in known else [other for other in known if name_key(other) == name_key(name)]
        if len(matches) != 1:
            advice = suggestion(name, known) or f" It has {listed(known, 12)}."
            raise InputError(f"`{key}` names `{name}`, which is not a {kind} of {table.name}.{advice}")
        return matches[0]

    names = list(table.text(at["sample"]))
    keep_all = [name.lower() for name in settings.keep_samples] == ["all"]
    columns = [*at, *([] if PAIR in map(name_key, at) else [PAIR])]
    split = tuple(dict.fromkeys(named("split_by", name, columns, "column") for name in settings.split_columns))
    spelt = {
        "covariates": tuple(dict.fromkeys(named("covariates", x, list(at), "column") for x in settings.covariates)),
        "split_by": split if len(split) > 1 else next(iter(split), None),
        "keep_samples": ("all",)
        if keep_all
        else tuple(named("keep_samples", name, names, "sample") for name in settings.keep_samples),
    }
    if taken := [name for name in split if name in _NOT_LEVELS or (name == "level" and len(split) > 1)]:
        raise InputError(
            f"`split_by` cannot be `{taken[0]}`, which has another meaning in the results. "
            f"Rename or copy that column of {table.name}."
        )
    return settings.model_copy(update={key: x for key, x in spelt.items() if x != getattr(settings, key)})


def _with_strains(samples: pd.DataFrame, settings: Settings, name: str) -> tuple[pd.DataFrame, Settings]:
    """Add each sample's `strain_a` and `strain_b`: the two strains of its level. Several pairs become levels."""
    typed = Counter([*samples["mother"], *samples["father"]])
    # `b6` among `B6` is a slip, but two alleles may well be called `A` and `a`.
    key = str if len(typed) <= 2 and len(set(map(str.lower, typed))) == 1 else str.lower
    spelling = {key(strain): strain for strain, _ in reversed(typed.most_common())}
    for parent in ("mother", "father"):
        samples[parent] = [spelling[key(strain)] for strain in samples[parent]]
    strains = sorted(spelling.values())
    order = [spelling.get(key(normalize("NFC", strain)), strain) for strain in settings.strains] or strains
    if settings.strains and (len(set(order)) < max(2, len(order)) or set(strains) - set(order)):
        raise InputError(
            f"`strains` is [{', '.join(settings.strains)}], but {name} has {listed(strains)}. "
            "List each of the sheet's strains once, strain A first."
        )
    given = [column for column in settings.split_columns if column in samples]
    by_level = samples[["mother", "father"]].groupby(level_names(samples, given))
    if any(len(set(rows.to_numpy().ravel())) > 2 for _, rows in by_level) or len(given) < len(settings.split_columns):
        samples[PAIR] = _pairs(samples, level_names(samples, given), order, name, stated=bool(settings.strains))
        columns = tuple(dict.fromkeys([*settings.split_columns, PAIR]))
        settings = settings.model_copy(update={"split_by": columns if len(columns) > 1 else PAIR})
    levels = level_names(samples, settings.split_columns)
    pairs = {}
    for level, rows in samples.groupby(levels, sort=False):
        present = {*rows["mother"], *rows["father"]}
        pairs[level] = order if len(order) == 2 else [strain for strain in order if strain in present]
        if len(pairs[level]) != 2:
            where = f", where `{settings.level_column}` is {level or 'empty'}," if settings.split_by else ""
            raise InputError(
                f"{name}{where} has the strains {listed(pairs[level])}, and an analysis needs exactly two. "
                "Check their spelling."
            )
    for side, column in enumerate(("strain_a", "strain_b")):
        samples.insert(3 + side, column, [pairs[level][side] for level in levels])
    return samples, settings


def _pairs(samples: pd.DataFrame, levels: np.ndarray, order: list[str], name: str, *, stated: bool) -> list[str]:
    """Each row's pair of strains, as `B6-CAST`. An inbred is listed under the first pair of its level that has it."""
    if PAIR in samples:
        raise InputError(
            f"{name} has several pairs of strains in one level. Add `{PAIR}` to `split_by`, and give each pair of "
            "strains a value of its own there; or remove that column, and the pairs are found for you."
        )
    parents = list(zip(levels, samples["mother"], samples["father"], strict=True))
    crosses = dict.fromkeys((level, (*sorted(pair, key=order.index),)) for level, *pair in parents if len({*pair}) == 2)
    for strain, mentions in Counter(strain for _, *pair in parents for strain in pair).items():
        if all(strain not in pair for _, pair in crosses):
            fault = "is in no cross. Correct its spelling, or leave out its samples"
        elif mentions == 1 and not stated:
            fault = "is named only once. Correct its spelling or, if it is right, list all the strains in `strains`"
        else:
            continue
        raise InputError(f"{name} has the strains {listed(order)}, and `{strain}` {fault}.")
    return [
        "-".join(min((x for x in crosses if {*pair} <= {*x[1]}), key=lambda x: x[0] != level)[1])
        for level, *pair in parents
    ]
