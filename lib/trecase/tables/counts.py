"""Tables of a study that was counted from alignments."""

import numpy as np
import pandas as pd

from trecase.errors import InputError
from trecase.experiment import Experiment
from trecase.records import Counting
from trecase.tables.gene import find_gene


def count_tables(experiment: Experiment) -> dict[str, pd.DataFrame]:
    """`counts` in the long layout, `snps`, and where the pairs of each of the `files` went."""
    counting, genes, samples = _counting(experiment), experiment.genes["gene"], experiment.samples["sample"]
    gene, sample = np.divmod(np.arange(experiment.total.size), len(samples))
    counts = pd.DataFrame(
        {
            "gene": pd.Categorical.from_codes(gene, genes),
            "sample": pd.Categorical.from_codes(sample, samples),
            **{x: pd.array(getattr(experiment, x).ravel(), dtype="Int64") for x in ("total", "a", "b")},
        }
    )
    return {
        "counts": _by_strain(experiment, counts),
        "snps": _by_strain(experiment, counting.snps),
        "files": counting.files,
    }


def gene_snps(experiment: Experiment, checked: pd.DataFrame, gene: str) -> pd.DataFrame:
    """The pairs `a` and `b` at each SNP of a gene, over the used F1 RNA samples with each mother."""
    snps, names = _counting(experiment).snps, experiment.samples["sample"]
    chosen = experiment.f1 & experiment.rna & checked["used"].to_numpy(bool)
    snps = snps[snps["gene"] == experiment.genes["gene"].iloc[find_gene(experiment, gene)]]
    snps = snps[snps["sample"].isin(names[chosen])]
    snps = snps.assign(mother_b=snps["sample"].isin(names[experiment.mother_b]))
    return snps.groupby(["chrom", "position", "problem", "mother_b"], observed=True)[["a", "b"]].sum().reset_index()


def _counting(experiment: Experiment) -> Counting:
    if experiment.counting is None:
        raise InputError("`counts` names no BAM, CRAM or SAM files, so there are no reads to count.")
    return experiment.counting


def _by_strain(experiment: Experiment, table: pd.DataFrame) -> pd.DataFrame:
    """A strain's column is empty in the rows of samples that are of other strains."""
    sheet, sample = experiment.samples, table["sample"].cat.codes.to_numpy()
    a, b = (table[side].astype("Int64") for side in "ab")
    named = table.drop(columns=["a", "b"])
    for i, strain in enumerate(dict.fromkeys([*sheet["strain_a"], *sheet["strain_b"]])):
        is_a, is_b = ((sheet[f"strain_{side}"] == strain).to_numpy()[sample] for side in "ab")
        named.insert(list(table).index("a") + i, strain, a.where(is_a, b.where(is_b)), allow_duplicates=True)
    return named
