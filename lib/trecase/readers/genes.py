"""`Experiment.genes`: the counted genes with what the side tables say of them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import GENE_COLUMNS
from trecase.readers.names import CHROM, GENE, GENE_IDS, GENE_SYMBOLS, chromosome_key, fold, gene_key, listing
from trecase.readers.source import Study
from trecase.readers.table import MISSING, Table, Texts

_START = ("start", "start_position", "gene_start", "gene_start_bp")
_END = ("end", "stop", "end_position", "gene_end", "gene_end_bp")
_GC = ("gc", "gc_content", "percentage_gene_gc_content", "gene_gc_content", "gc_percent")
_EXPRESSED = ("expressed", "expressed_allele", "expressed_parent", "parental_allele", "parent", "imprinting")
_PARENTS = dict.fromkeys(("maternal", "mat", "m", "meg", "mother"), "maternal") | dict.fromkeys(
    ("paternal", "pat", "p", "peg", "father"), "paternal"
)
_NOT_IMPRINTED = ("biallelic", "undetermined", "not_imprinted", "no", "false", "0")
_UNPLACED = r"(?i)^chr_|_(?:alt|fix|patch)$|^$"


def describe_genes(study: Study) -> pd.DataFrame:
    genes = pd.DataFrame({"gene": pd.Series(study.ledger.genes, dtype=str), **GENE_COLUMNS})
    _fill(genes, study.ledger.places)
    if "genes" in study.tables:
        _fill(genes, _positions(study, genes))
    if (genes["chrom"] == "").all():
        study.note("No chromosomes were given (the setting `genes`), so every gene is taken as autosomal.")
    elif unplaced := int((genes["chrom"] == "").sum()):
        study.note(f"{unplaced:,} genes have no chromosome and are taken as autosomal.")
    for key, read in (("bias", _bias), ("maternal_tissue", _maternal_tissue), ("known_imprinted", _known)):
        if key in study.tables:
            _fill(genes, read(study, study.read(study.tables[key], key), genes))
    return genes


def _fill(genes: pd.DataFrame, values: pd.DataFrame) -> None:
    for name, column in values.items():
        given = column.reindex(genes.index)
        genes[name] = genes[name].mask(given.notna() & (given != ""), given).astype(genes[name].dtype)


def _match(study: Study, genes: pd.DataFrame, names: list[Texts], key: str, origin: str) -> pd.DataFrame:
    """Pair each `gene` with each `row` that names it: by id, or else by symbol, or else in another case."""
    pairs = pd.DataFrame({"gene": [], "row": []}, dtype=int)
    theirs = [pd.DataFrame({"name": _keys(x), "row": np.arange(len(x))}).query("name != ''") for x in names]
    ours = [pd.DataFrame({"name": _keys(genes[x]), "gene": genes.index}) for x in ("gene", "symbol")]
    for spell in (lambda x: x, lambda x: x.assign(name=x["name"].str.lower())):
        for left in ours:
            for right in theirs:
                free = left[~left["gene"].isin(pairs["gene"])], right[~right["row"].isin(pairs["row"])]
                # A row may serve an id and a symbol alike, but not `dl` once `Dl` has claimed it.
                found = spell(free[0]).merge(spell(free[1]), on="name")
                pairs = pd.concat([pairs, found[["gene", "row"]]], ignore_index=True)
    matched = pairs["gene"].nunique()
    if not matched and key != "known_imprinted":
        raise InputError(
            f"{origin}: none of its genes ({listing(names[0], 3)}) is in the counts "
            f"({listing(genes['gene'], 3)}). Use the same ids in both, or give `genes` a `symbol` column."
        )
    study.note(f"`{key}` matched {matched:,} of the {len(genes):,} genes ({matched / len(genes):.1%}).")
    return pairs


def _keys(names: Iterable[str]) -> pd.Series:
    return pd.Series([gene_key(name) for name in np.asarray(names, dtype=object)], dtype=str)


def _name_columns(table: Table) -> list[int]:
    found = (table.find(name) for name in GENE)
    return [column for column in found if column is not None] or [0]


def _labels(table: Table, *names: str) -> Texts:
    """A column of text with R's NA as empty, or all empty if it is absent."""
    column = table.find(*names)
    if column is None:
        return np.full(len(table), "", dtype=object)
    return np.where(table.columns[column].among(["NA", "#N/A", "."]), "", table.text(column))


def _positions(study: Study, genes: pd.DataFrame) -> pd.DataFrame:
    """One row per gene from any number per gene: exons, transcripts or synonyms."""
    source = study.tables["genes"]
    if study.exons is not None:
        origin, rows = str(source), study.exons.assign(gc=np.nan, length=1.0)
        spans = {"start": "min", "end": "max", "gc": "first", "length": "first"}
        rows = rows.groupby(["gene", "symbol", "chrom"], sort=False).agg(spans).reset_index()
        names = [rows["gene"].to_numpy(object), rows["symbol"].to_numpy(object)]
    else:
        table = study.read(source, "genes")
        origin, rows = table.name, _gene_table(table)
        names = [table.text(column) for column in _name_columns(table)]
    pairs = _match(study, genes, names, "genes", origin)
    rows = rows.iloc[pairs["row"]].set_index(pairs["gene"].to_numpy())
    # Patch contigs repeat genes of the main assembly, and Y repeats the X's pseudoautosomal ones.
    keys = rows["chrom"].map({name: chromosome_key(name) for name in rows["chrom"].unique()})
    rank = 2 * rows["chrom"].str.contains(_UNPLACED) + (keys == "y")
    best = (rank == rank.groupby(level=0).transform("min")).to_numpy()
    rows, keys = rows[best], keys[best]
    if (several := keys.groupby(level=0).nunique().loc[lambda n: n > 1].index).size:
        study.note(
            f"{len(several):,} genes lie on several chromosomes in `genes` ({listing(genes['gene'][several], 3)}); "
            "each was placed on X if that is one of them, otherwise on the first."
        )
        chosen = keys.iloc[np.argsort(keys != "x", kind="stable")].groupby(level=0).first()
        rows = rows[keys.to_numpy() == chosen[rows.index].to_numpy()]
    weight = rows["length"].where(rows["gc"].notna())
    groups = rows.assign(gc=rows["gc"] * weight, length=weight).groupby(level=0)
    places = groups.agg({"chrom": "first", "symbol": "first", "start": "min", "end": "max"})
    return places.assign(gc=groups["gc"].sum(min_count=1) / groups["length"].sum(min_count=1))


def _gene_table(table: Table) -> pd.DataFrame:
    def numbers(names: tuple[str, ...], high: float = np.inf) -> np.ndarray:
        column = table.find(*names)
        if column is None:
            return np.full(len(table), np.nan)
        return table.numbers(column, 0, high, whole=high == np.inf)

    rows = pd.DataFrame(
        {
            "chrom": pd.Series(_labels(table, *CHROM), dtype=str),
            "symbol": pd.Series(_labels(table, *GENE_SYMBOLS), dtype=str),
            "start": numbers(_START),
            "end": numbers(_END),
            "gc": numbers(_GC, 100),
            "length": np.fmax(numbers(("length", "transcript_length")), 1),
        }
    )
    if table.find(*CHROM) is None and table.has("location"):
        parts = pd.Series(table.text(table.need("location"))).str.extract(r"^([^:]+):(\d+)[:-](\d+)")
        rows = rows.assign(
            chrom=parts[0].fillna(""), start=parts[1].astype(float), end=parts[2].astype(float)
        )
    elif rows["gc"].isna().all() and (table.find(*GENE_IDS) is None or (rows["symbol"] == "").all()):
        table.need(*CHROM)
    return rows.assign(gc=rows["gc"] / 100) if rows["gc"].median() > 1 else _checked_fractions(table, rows)


def _checked_fractions(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    if (rows["gc"] > 1).any():
        table.refuse((rows["gc"] > 1).to_numpy(), table.need(*_GC), "give all as fractions or all as percent")
    return rows


def _per_gene(
    study: Study, table: Table, genes: pd.DataFrame, key: str, **values: np.ndarray
) -> pd.DataFrame:
    """The values of a table that has one row per gene."""
    columns = _name_columns(table)
    pairs = _match(study, genes, [table.text(column) for column in columns], key, table.name)
    rows = pd.DataFrame(values).iloc[pairs["row"]].assign(gene=pairs["gene"].to_numpy()).drop_duplicates()
    twice = np.isin(np.arange(len(table)), rows.index[rows["gene"].duplicated()])
    table.refuse(twice, columns[0], "that gene is listed twice with different values. Keep one row")
    return rows.set_index("gene")


def _bias(study: Study, table: Table, genes: pd.DataFrame) -> pd.DataFrame:
    values = {"bias": table.numbers(table.need("bias"), 0, 1)}
    if (ambiguity := table.find("ambiguity")) is not None:
        values["ambiguity"] = table.numbers(ambiguity, 0, 1)
    return _per_gene(study, table, genes, "bias", **values)


def _maternal_tissue(study: Study, table: Table, genes: pd.DataFrame) -> pd.DataFrame:
    expression = table.numbers(table.need("expression", "tpm", "fpkm", "rpkm", "cpm"))
    return _per_gene(study, table, genes, "maternal_tissue", maternal_tissue=expression)


def _known(study: Study, table: Table, genes: pd.DataFrame) -> pd.DataFrame:
    """A gene listed with both parents, as one that switches by tissue is, is just `imprinted`."""
    if not any(table.header) and len(table.header) == 2:
        said = table.text(1)
    else:
        said = _labels(table, *_EXPRESSED)
    known = np.array([_PARENTS.get(fold(text), "imprinted") for text in said], dtype=object)
    known[[text.lower() not in MISSING for text in _labels(table, "alternative_parental_allele")]] = (
        "imprinted"
    )
    rejected = np.zeros(len(table), bool)
    for verdicts in (said, _labels(table, "known", "known_ig", "status", "imprinted")):
        rejected |= [fold(text) in _NOT_IMPRINTED for text in verdicts]
    if rejected.any():
        study.note(f"{rejected.sum():,} rows of `known_imprinted` are marked as not known to be imprinted.")
    names = [table.text(column)[~rejected] for column in _name_columns(table)]
    pairs = _match(study, genes, names, "known_imprinted", table.name)
    groups = pd.Series(known[~rejected][pairs["row"]], pairs["gene"], dtype=str).groupby(level=0)
    return groups.first().where(groups.nunique() == 1, "imprinted").to_frame("known")
