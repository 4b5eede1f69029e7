"""`Experiment.genes`: the counted genes with what the tables about genes say of them."""

import re
from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import GENE_COLUMNS, Floats
from trecase.readers.names import CHROM, END, GENE, GENE_IDS, GENE_SYMBOLS, START, chromosome_key, gene_keys, name_key
from trecase.readers.study import StudyInput
from trecase.readers.table import Table, Texts
from trecase.text import aliases, listed, percentage

#: The sex chromosomes and organelles of human, mouse, fly and Arabidopsis.
_ACCESSIONS = (
    dict.fromkeys(("NC_000023", "NC_000086", "NC_004354"), "X")
    | dict.fromkeys(("NC_000024", "NC_000087", "NC_024512"), "Y")
    | dict.fromkeys(("NC_012920", "NC_005089", "NC_024511", "NC_037304"), "MT")
    | {"NC_000932": "Pt"}
)
_EXPRESSION = ("expression", "tpm", "fpkm", "rpkm", "cpm")
#: Columns of numbers that a list of genes may carry along.
_ANNOTATIONS = (*CHROM, *START, *END, "length", "strand", "entrez", "entrez_id", "entrezid", "entrezgene_id")
_EXPRESSED = ("expressed", "expressed_allele", "expressed_parent", "parental_allele", "parent", "imprinting")
_PARENTS = dict.fromkeys(("maternal", "mat", "m", "meg", "mother"), "maternal") | dict.fromkeys(
    ("paternal", "pat", "p", "peg", "father"), "paternal"
)
_NOT_IMPRINTED = ("biallelic", "undetermined", "not_imprinted", "no", "false", "0")
_GC = ("gc", "gc_content", "percentage_gene_gc_content", "gene_gc_content", "gc_percent")
_UNPLACED = r"(?i)^chr_|^n[tw]_\d|_(?:alt|fix|patch)$|^$"


def describe_genes(study: StudyInput) -> pd.DataFrame:
    genes = pd.DataFrame({"gene": pd.Series(study.matrices.genes, dtype=str), **GENE_COLUMNS})
    _fill(genes, study.matrices.places)
    readers = {"genes": _positions, "bias": _bias, "maternal_tissue": _tissue, "known_imprinted": _known}
    for key in filter(study.tables.__contains__, readers):
        values = readers[key](study, genes)
        _fill(genes, values)
        study.note(
            f"`{key}` matched {len(values):,} of the {len(genes):,} genes ({percentage(len(values), len(genes))})."
        )
    genes["chrom"] = genes["chrom"].str.replace(r"^(\d+)\.0$", r"\1", regex=True)  # saved as a number
    _name_accessions(study, genes)
    if (genes["chrom"] == "").all():
        study.note("No chromosomes were given (the setting `genes`), so every gene is taken as autosomal.")
    elif len(unplaced := genes["gene"][genes["chrom"] == ""]):
        study.note(f"{len(unplaced):,} genes have no chromosome and are taken as autosomal: {listed(unplaced)}.")
    return genes


def _fill(genes: pd.DataFrame, values: pd.DataFrame) -> None:
    for name, column in values.items():
        given = column.reindex(genes.index)
        genes[name] = genes[name].mask(given.notna() & (given != ""), given).astype(genes[name].dtype)


def _name_accessions(study: StudyInput, genes: pd.DataFrame) -> None:
    """NCBI's annotations name chromosomes by accession, under which X would pass for an autosome."""
    accessions = filter(None, (re.match(r"NC_\d+", name) for name in genes["chrom"].unique()))
    names = {match.string: _ACCESSIONS.get(match[0]) for match in accessions}
    known = genes["chrom"].map(names)
    genes["accession"] = genes["chrom"].where(known.notna(), "").astype(str)
    genes["chrom"] = genes["chrom"].mask(known.notna(), known).astype(str)
    if names and "X" not in names.values():
        study.note("Chromosomes are named by accession. If one of them is X, Y or MT, call it that in `genes`.")


def _per_gene(table: Table, genes: pd.DataFrame, **values: Floats) -> pd.DataFrame:
    """The values of a table that has one row per gene."""
    columns = _name_columns(table)
    pairs = _must_match(genes, [table.text(column) for column in columns], table.name)
    rows = pd.DataFrame(values).iloc[pairs["row"]].assign(gene=pairs["gene"].to_numpy()).drop_duplicates()
    twice = np.isin(np.arange(len(table)), rows.index[rows["gene"].duplicated()])
    table.refuse(twice, columns[0], "that gene is listed twice with different values. Keep one row")
    return rows.set_index("gene")


def _bias(study: StudyInput, genes: pd.DataFrame) -> pd.DataFrame:
    table = study.side_table("bias")
    if len(set(study.sheet.pairs)) > 1:
        raise InputError(
            f"{table.name} gives the bias between two strains, and the sheet has several pairs. Run each pair apart."
        )
    values = {"bias": table.numbers(table.need("bias"), 0, 1)}
    if (ambiguity := table.find("ambiguity")) is not None:
        values["ambiguity"] = table.numbers(ambiguity, 0, 1)
    return _per_gene(table, genes, **values)


def _tissue(study: StudyInput, genes: pd.DataFrame) -> pd.DataFrame:
    """An expression profile, or a list of the tissue's genes if no column measures anything."""
    table = study.side_table("maternal_tissue")
    if (expression := table.find(*_EXPRESSION)) is not None:
        return _per_gene(table, genes, maternal_tissue=table.numbers(expression))
    row_numbers = len(table.header) > 1 and not table.header[0] and any(table.header) and table.is_numeric(0)
    names = _name_columns(table, otherwise=int(row_numbers))
    for column, title in enumerate(table.header):
        if column in names or (column == 0 and row_numbers) or name_key(title) in _ANNOTATIONS:
            continue
        if table.is_numeric(column) or {name_key(text) for text in table.text(column)} & {"false", "no"}:
            raise InputError(
                f"{table.name}: {f'`{title}`' if title else f'column {column + 1}'} holds a value for each gene. "
                "If it is the tissue's expression, name it `expression`. For a list of the tissue's genes, "
                "keep only their rows and remove that column."
            )
    texts = [table.text(column) for column in names]
    if len(table) == 1 and not any(table.header):  # the names stand side by side
        texts = [np.concatenate([table.text(column) for column in range(len(table.header))])]
    pairs = _must_match(genes, texts, table.name)
    return pd.DataFrame({"in_maternal_tissue": True}, index=pairs["gene"].unique())


def _known(study: StudyInput, genes: pd.DataFrame) -> pd.DataFrame:
    """A gene listed with both parents, as one that switches by tissue is, is just `imprinted`."""
    table = study.side_table("known_imprinted")
    said = table.text(1) if table.header == ["", ""] else table.labels(*_EXPRESSED)
    known = np.array([_PARENTS.get(name_key(text), "imprinted") for text in said], dtype=object)
    known[table.labels("alternative_parental_allele") != ""] = "imprinted"
    rejected = np.zeros(len(table), bool)
    for verdicts in (said, table.labels("known", "known_ig", "status", "imprinted")):
        rejected |= [name_key(text) in _NOT_IMPRINTED for text in verdicts]
    if rejected.any():
        study.note(f"{rejected.sum():,} rows of `known_imprinted` mark no known imprint and were skipped.")
    pairs = _match_genes(genes, [table.text(column)[~rejected] for column in _name_columns(table)], joined=True)
    groups = pd.Series(known[~rejected][pairs["row"]], pairs["gene"], dtype=str).groupby(level=0)
    return groups.first().where(groups.nunique() == 1, "imprinted").to_frame("known")


def _positions(study: StudyInput, genes: pd.DataFrame) -> pd.DataFrame:
    """One row per gene from any number per gene: exons, transcripts or synonyms."""
    source = study.tables["genes"]
    if study.exons is not None:
        origin, rows = str(source), study.exons.assign(gc=np.nan, length=1.0)
        spans = {"start": "min", "end": "max", "gc": "first", "length": "first"}
        rows = rows.groupby(["gene", "symbol", "chrom"], sort=False).agg(spans).reset_index()
        names = [rows["gene"].to_numpy(object), rows["symbol"].to_numpy(object)]
    else:
        table = study.side_table("genes")
        origin, rows = table.name, _gene_table(table)
        names = [table.text(column) for column in _name_columns(table)]
    pairs = _must_match(genes, names, origin)
    rows = rows.iloc[pairs["row"]].set_index(pairs["gene"].to_numpy())
    # Patch contigs repeat genes of the main assembly, and Y repeats the X's pseudoautosomal ones.
    keys = rows["chrom"].map({name: chromosome_key(name) for name in rows["chrom"].unique()})
    rank = 2 * rows["chrom"].str.contains(_UNPLACED) + (keys == "y")
    best = (rank == rank.groupby(level=0).transform("min")).to_numpy()
    rows, keys = rows[best], keys[best]
    if (several := keys.groupby(level=0).nunique().loc[lambda n: n > 1].index).size:
        study.note(
            f"{len(several):,} genes have several chromosomes in `genes`, and were placed on X if that is "
            f"one of them, otherwise on the first: {listed(genes['gene'][several], 3)}."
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
            "chrom": pd.Series(table.labels(*CHROM), dtype=str),
            "symbol": pd.Series(table.labels(*GENE_SYMBOLS), dtype=str),
            "start": numbers(START),
            "end": numbers(END),
            "gc": numbers(_GC, 100),
            "length": np.fmax(numbers(("length", "transcript_length")), 1),
        }
    )
    if table.find(*CHROM) is None and table.has("location"):
        parts = pd.Series(table.text(table.need("location"))).str.extract(r"^([^:]+):(\d+)[:-](\d+)")
        rows = rows.assign(chrom=parts[0].fillna(""), start=parts[1].astype(float), end=parts[2].astype(float))
    elif rows["gc"].isna().all() and (table.find(*GENE_IDS) is None or (rows["symbol"] == "").all()):
        table.need(*CHROM)
    over_one = (rows["gc"] > 1).to_numpy()
    if 2 * over_one.sum() > rows["gc"].count():
        return rows.assign(gc=rows["gc"] / 100)
    if over_one.any():
        table.refuse(over_one, table.need(*_GC), "give all as fractions or all as percent")
    return rows


def _name_columns(table: Table, otherwise: int = 0) -> list[int]:
    """The columns that name genes, ids before symbols. If no title says so, the column `otherwise`."""
    found = (table.find(name) for name in GENE)
    return [column for column in found if column is not None] or [otherwise]


def _match_genes(genes: pd.DataFrame, names: list[Texts], *, joined: bool = False) -> pd.DataFrame:
    """Pair each `gene` with each `row` that names it: by id, or else by symbol, or else in another case.

    A row serves one name only, so the fly's `dl` does not take the row of `Dl` if that was counted too.
    With `joined`, a name such as `Snurf/Snrpn` also stands for its parts.
    """
    ours, theirs = [_keyed(genes[x], "gene") for x in ("gene", "symbol")], [_keyed(x, "row") for x in names]
    if joined:
        ours, theirs = (
            [*side, *(x.assign(name=x["name"].map(aliases)).explode("name").dropna() for x in side)]
            for side in (ours, theirs)
        )
    pairs = pd.DataFrame({"gene": [], "row": []}, dtype=int)
    for any_case, left, right in product((False, True), ours, theirs):
        left, right = left[~left["gene"].isin(pairs["gene"])], right[~right["row"].isin(pairs["row"])]
        if any_case:
            left, right = (side.assign(name=side["name"].str.lower()) for side in (left, right))
        if len(left) and len(right):
            pairs = pd.concat([pairs, left.merge(right, on="name")[["gene", "row"]]], ignore_index=True)
    return pairs


def _must_match(genes: pd.DataFrame, names: list[Texts], origin: str) -> pd.DataFrame:
    pairs = _match_genes(genes, names)
    if pairs.empty:
        raise InputError(
            f"{origin}: none of its genes ({listed(dict.fromkeys(names[0]), 3)}) is in the counts "
            f"({listed(genes['gene'], 3)}). Use the same ids in both, or give `genes` both ids and symbols."
        )
    return pairs


def _keyed(names: Iterable[str], position: str) -> pd.DataFrame:
    keys = gene_keys(names).to_pandas()
    return pd.DataFrame({"name": keys, position: keys.index})[keys != ""]
