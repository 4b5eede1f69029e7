"""The counts, samples and genes of one study, checked and aligned."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trecase.errors import InputError
from trecase.likelihood.model import Flags, Floats
from trecase.records import Counting
from trecase.settings import Settings
from trecase.text import counted, listed

#: Columns that `Experiment.genes` and `.samples` always have, each with the value that means "not given".
GENE_COLUMNS: dict[str, Any] = {
    "chrom": "",
    "accession": "",
    "symbol": "",
    "start": np.nan,
    "end": np.nan,
    "gc": np.nan,
    "bias": np.nan,
    "ambiguity": np.nan,
    "maternal_tissue": np.nan,
    "in_maternal_tissue": False,
    "known": "",
}
SAMPLE_COLUMNS: dict[str, Any] = {"sex": "", "assay": "rna", "library_size": np.nan, "tau": np.nan}

#: The column of `split_by` that names the pair of strains. It is made if the sheet has several pairs and lacks it.
PAIR = "pair"

_MITOCHONDRIA = ("m", "mt", "mtdna", "mito", "mitochondria", "mitochondrion", "mitochondrion_genome")
_ORGANELLES = (*_MITOCHONDRIA, "c", "pt", "pltd", "plastid", "chloroplast")
_CHROMOSOME_KINDS = {"x": "x", "y": "y", "z": "zw", "w": "zw"} | dict.fromkeys(_ORGANELLES, "organelle")
_MOUSE_XIST = "ensmusg00000086503"
_WITHOUT_EFFECT = {"threads", "scheduler", "notebooks", "count_cache"}


@dataclass(frozen=True, eq=False)
class Experiment:
    """One study. The count arrays are genes by samples, with NaN where nothing was measured.

    Attributes:
        genes: `gene` and `GENE_COLUMNS`. `known` is `maternal`, `paternal`, `imprinted` or empty.
            `accession` is the annotation's own name for a chromosome that `chrom` calls X, Y, MT or Pt.
        samples: `sample`, `mother`, `father`, `strain_a`, `strain_b`, `SAMPLE_COLUMNS`, and the sheet's
            other columns as text. `sex` is `F`, `M` or empty. All samples in one level of `split_by`
            have the same `strain_a` and `strain_b`.
        total: all reads of the gene.
        a, b: the reads assigned to the sample's `strain_a` and `strain_b`.
        notes: what the readers found and did, in sentences for the report.
        files: every file that was read.
        reclassified: the `kind` of each chromosome that the sample checks found to differ from its name.
        counting: if the study began with alignments, where their pairs went and the counts per SNP.
    """

    settings: Settings
    genes: pd.DataFrame
    samples: pd.DataFrame
    total: Floats
    a: Floats
    b: Floats
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    reclassified: Mapping[str, str] = field(default_factory=dict)
    counting: Counting | None = None

    def __post_init__(self) -> None:
        for name in ("total", "a", "b") if self.settings.split_by else ():  # a level's counts then lie together
            vars(self)[name] = np.asfortranarray(vars(self)[name])

    @cached_property
    def kind(self) -> NDArray[np.str_]:
        """How each gene is inherited: `autosome` (also where unknown), `x`, `y`, `zw`, `organelle` or `uniparental`."""
        return chromosome_kinds(self.genes["chrom"], self.reclassified)

    @cached_property
    def xist(self) -> Flags:
        """The gene that the inactive X expresses."""
        gene, symbol = (self.genes[column].str.lower() for column in ("gene", "symbol"))
        return ((gene == "xist") | (symbol == "xist") | gene.str.startswith(_MOUSE_XIST)).to_numpy(bool)

    @cached_property
    def mother_b(self) -> Flags:
        return self.samples["mother"].to_numpy() == self.samples["strain_b"].to_numpy()

    @cached_property
    def father_b(self) -> Flags:
        return self.samples["father"].to_numpy() == self.samples["strain_b"].to_numpy()

    @property
    def f1(self) -> Flags:
        return self.mother_b != self.father_b

    @cached_property
    def rna(self) -> Flags:
        return self.samples["assay"].to_numpy() == "rna"

    @cached_property
    def male(self) -> Flags:
        return self.samples["sex"].to_numpy() == "M"

    @cached_property
    def level(self) -> NDArray[np.str_]:
        """Each sample's level of `split_by`; empty without it."""
        return level_names(self.samples, self.settings.split_columns)

    @property
    def contrast(self) -> list[str]:
        """The levels that the setting `contrast` names, as the results spell them."""
        levels = list(dict.fromkeys(self.level[self.rna].tolist()))
        spelt = {name.casefold(): name for name in levels}
        for name in self.settings.contrast:
            if name.casefold() not in spelt:
                known = f"The levels are {listed(levels, 12)}." if self.settings.split_by else "Set `split_by`."
                raise InputError(f"`contrast` names `{name}`, which is not a level. {known}")
        return [name if name in levels else spelt[name.casefold()] for name in self.settings.contrast]

    @cached_property
    def cross(self) -> NDArray[np.str_]:
        """Each sample's cross, mother first: `CAST x WSB`."""
        return (self.samples["mother"].to_numpy() + " x " + self.samples["father"].to_numpy()).astype(str)

    @cached_property
    def allelic(self) -> Floats:
        """Allele-specific reads, 0 where there are none."""
        return np.fmax(self.a + self.b, 0)

    @cached_property
    def library_reads(self) -> tuple[Floats, Floats]:
        """Each sample's reads, NaN if it has no totals, and its allele-specific reads."""
        missing = np.einsum("gs->s", np.isnan(self.total), dtype=int) == len(self.total)
        return np.where(missing, np.nan, np.einsum("gs->s", np.fmax(self.total, 0))), np.einsum("gs->s", self.allelic)

    @cached_property
    def paternal(self) -> Floats:
        """Reads of the father's strain, 0 where there are none."""
        return np.where(self.allelic > 0, np.where(self.father_b, self.b, self.a), 0.0)

    @property
    def strains(self) -> tuple[str, str]:
        """Strains A and B. With several pairs of strains, ask each of `levels()`."""
        return self.samples["strain_a"].iloc[0], self.samples["strain_b"].iloc[0]

    def select(self, *, genes: Any = slice(None), samples: Any = slice(None)) -> "Experiment":
        """The experiment on some genes or samples, chosen by mask or position. Adjacent samples are not copied."""
        at = np.arange(len(self.samples))[samples]
        samples = slice(at[0], at[-1] + 1) if len(at) and (np.diff(at) == 1).all() else at
        part = replace(
            self,
            genes=self.genes.iloc[genes].reset_index(drop=True),
            samples=self.samples.iloc[samples].reset_index(drop=True),
            total=self.total[genes][:, samples],
            a=self.a[genes][:, samples],
            b=self.b[genes][:, samples],
        )
        vars(part).update(kind=self.kind[genes], xist=self.xist[genes])  # slow to find from the names again
        return part

    def with_settings(self, **changes: Any) -> "Experiment":
        """The same data under other analysis settings."""
        return replace(self, settings=Settings(**(dict(self.settings) | changes)))

    def levels(self) -> Iterator[tuple[str, "Experiment"]]:
        """Each level of `split_by` with its samples; without it, one level with an empty name."""
        if self.settings.split_by is None:
            yield "", self
            return
        for level in dict.fromkeys(self.level.tolist()):
            yield level, self.select(samples=self.level == level)

    def analysed(self, used: Flags) -> dict[str, Flags]:
        """For each level that has RNA, the `used` samples that are analysed together.

        Mapping bias belongs to the strains, not the tissue, so a level without DNA controls borrows the others'.
        Inbreds serve every pair of strains that they belong to, in levels that differ in `pair` alone.
        """
        sheet, labels, columns = self.samples, self.level, self.settings.split_columns
        pairs, strain = sheet[["strain_a", "strain_b"]].to_numpy(str), sheet["mother"].to_numpy(str)
        apart_from_pair = level_names(sheet, [name for name in columns if name.lower() != PAIR])
        inbred, levels = used & self.rna & ~self.f1, {}
        for level in dict.fromkeys(labels[self.rna].tolist()):
            first = np.argmax(labels == level)
            own, dna = used & (labels == level), used & ~self.rna & (pairs == pairs[first]).all(axis=1)
            inbreds = inbred & np.isin(strain, pairs[first]) & (apart_from_pair == apart_from_pair[first])
            inbreds &= ~np.isin(strain, strain[own & inbred]) & (own & self.f1 & self.rna).any()
            levels[level] = own | inbreds | (dna & ~(own & dna).any()) if own.any() else own
        return levels

    def of_level(self, level: str, samples: Flags) -> "Experiment":
        """One level's samples, as `analysed` gives them. An inbred of another pair lends its totals alone."""
        part, strains = self if samples.all() else self.select(samples=samples), ["strain_a", "strain_b"]
        pair = self.samples[strains].to_numpy()[np.argmax(self.level == level)]
        borrowed = (part.samples[strains].to_numpy() != pair).any(axis=1)
        if not borrowed.any():
            return part
        a, b = np.where(borrowed, np.nan, [part.a, part.b])
        return replace(part, samples=part.samples.assign(strain_a=pair[0], strain_b=pair[1]), a=a, b=b)

    def by_level(self, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """The levels' tables as one. After the first column come the level's name and each column of `split_by`."""
        if self.settings.split_by is None:
            return tables[""]
        stacked = pd.concat([t for t in tables.values() if len(t)] or list(tables.values()), ignore_index=True)
        return self.with_levels(stacked, {level: len(table) for level, table in tables.items()})

    def with_levels(self, stacked: pd.DataFrame, sizes: Mapping[str, int]) -> pd.DataFrame:
        """The same for a table that has so many rows of each level in turn."""
        names = self.level_labels.astype(str)
        parts = [names.take(np.full(size, np.argmax(self.level == level))) for level, size in sizes.items()]
        for name in set(names) & set(stacked):
            raise InputError(f"`split_by: {name}` is also the name of a column of results. Rename it in the sheet.")
        return pd.concat([stacked.iloc[:, :1], pd.concat(parts, ignore_index=True), stacked.iloc[:, 1:]], axis=1)

    @property
    def level_labels(self) -> pd.DataFrame:
        """For each sample, `Settings.level_column` and the columns of `split_by`."""
        labels = self.samples[list(self.settings.split_columns)]
        return pd.DataFrame({"level": self.level}).join(labels) if labels.shape[1] > 1 else labels

    def design(self) -> pd.DataFrame:
        """The number of samples of each cross, sex and assay."""
        keys = list(dict.fromkeys([*self.settings.split_columns, "cross", "sex", "assay"]))
        return self.samples.assign(cross=self.cross).value_counts(keys, sort=False).reset_index(name="samples")

    def fingerprint(self) -> str:
        """A digest of the data, the settings and the library's code."""
        digest = hashlib.sha256(json.dumps(self.settings.model_dump(mode="json", exclude=_WITHOUT_EFFECT)).encode())
        for table in (self.genes, self.samples):
            digest.update(table.to_json(double_precision=15).encode())
        for counts in (self.total, self.a, self.b):
            digest.update(np.ascontiguousarray(counts).data)
        for module in sorted(Path(__file__).parent.rglob("*.py")):
            digest.update(module.read_bytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        measured = [name for name, x in (("totals", self.total), ("alleles", self.a)) if not np.isnan(x).all()]
        sizes = map(counted, self.total.shape, ("gene", "sample"))
        return f"Experiment: {', '.join(sizes)}, {' and '.join(measured)}"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.design().to_html(index=False)}"


def level_names(samples: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.str_]:
    """Each sample's values of these columns as one name: `liver / E12`."""
    values = [samples[name].to_numpy(str) for name in columns]
    return np.array([" / ".join(x[row] for x in values) for row in range(len(samples))], str)


def chromosome_kinds(chrom: pd.Series, reclassified: Mapping[str, str] | None = None) -> NDArray[np.str_]:
    """`Experiment.kind` for these chromosome names."""
    codes, names = pd.factorize(chrom)
    bare = {name: name.lower().removeprefix("chr").split("_random")[0].strip("_") for name in names}
    kinds = {name: _CHROMOSOME_KINDS.get(bare[name], "autosome") for name in names} | dict(reclassified or {})
    return np.array([kinds[name] for name in names], str)[codes]


def with_defaults(table: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """Add those of `GENE_COLUMNS` or `SAMPLE_COLUMNS` that the table lacks."""
    return table.assign(**{name: value for name, value in columns.items() if name not in table})
