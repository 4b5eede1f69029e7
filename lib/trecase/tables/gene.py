"""A gene's counts, and what they would be if it had no effect."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from trecase.errors import InputError
from trecase.experiment import Experiment, Floats
from trecase.samples.checks import Checked
from trecase.samples.checks.measures import ratio
from trecase.samples.study import Study
from trecase.tables.levels import Level, gene_names
from trecase.text import aliases, suggestion


def find_gene(experiment: Experiment, name: str) -> int:
    """The row of the gene with this identifier or symbol: exactly, or in any letter case, or joined to another."""
    genes, name = experiment.genes, name.strip()
    ways = (
        lambda names: names == name,
        lambda names: names.str.lower() == name.lower(),
        lambda names: names.map(lambda whole: name.lower() in aliases(whole.lower())),
    )
    for matches in (way(genes[column]) for way in ways for column in ("gene", "symbol")):
        if name and matches.any():
            return int(matches.argmax())
    raise InputError(f"There is no gene `{name}`.{suggestion(name, gene_names(genes))}")


def sample_groups(experiment: Experiment, checked: pd.DataFrame) -> pd.DataFrame:
    """Each sample's `group` (level, cross, sex and assay) and the `millions` that scale its totals."""
    samples = experiment.samples
    level = pd.Series(experiment.level, samples.index)
    sexes = samples["sex"].map({"F": "female", "M": "male"}).fillna("")
    kind = np.where(experiment.rna, sexes if sexes.nunique() > 1 else "", "DNA")
    group = [", ".join(filter(None, parts)) for parts in zip(level, experiment.cross, kind, strict=True)]
    # A size factor is relative to its level's average sample, so that sample's reads put levels on one scale.
    reads = checked["reads"].where(checked["reads"] > 0)
    typical = np.exp(np.log(reads / checked["size_factor"]).groupby(level).transform("mean"))
    table = pd.DataFrame(
        {
            "sample": samples["sample"],
            "group": group,
            "used": checked["used"],
            "millions": (checked["size_factor"] * typical).fillna(reads) / 1e6,
            "mother_b": experiment.mother_b,
            "f1": experiment.f1,
            "rna": experiment.rna,
        }
    )
    order = pd.DataFrame(
        {0: pd.factorize(level)[0], 1: ~experiment.rna, 2: ~experiment.f1, 3: table["mother_b"], 4: kind}
    )
    return table.loc[order.sort_values(list(order), kind="stable").index]


def gene_counts(experiment: Experiment, checked: pd.DataFrame, name: str) -> pd.DataFrame:
    """`sample_groups`, with the gene's counts, strain B's `share` and its reads `per_million`."""
    stage = Checked(experiment, checked)
    row, table = find_gene(experiment, name), sample_groups(stage.summed, stage.summed_table)
    total, a, b = (x[row, table.index] for x in (stage.summed.total, stage.summed.a, stage.summed.b))
    return table.assign(total=total, a=a, b=b, share=ratio(b, a + b), per_million=total / table["millions"])


def expected_shares(levels: list[Level], genes: np.ndarray) -> Floats:
    """Strain B's share of these genes' reads in each F1's RNA, given only dose, bias and X inactivation."""
    shares = np.full((len(genes), len(levels[0].used)), np.nan)
    for level in levels:
        own = level.study.layout.alleles
        shares[:, np.flatnonzero(level.used)[own]] = expit(_expected_odds(level.study, genes)[:, own])
    return shares


def _expected_odds(study: Study, genes: np.ndarray) -> Floats:
    odds = np.full((len(genes), len(study.layout.male)), np.nan)
    for members, layout in study.chromosomes():
        chosen = genes[members[genes]]
        maternal, paternal = study.log_weights(chosen, layout)
        part = (paternal - maternal + study.technical_odds(chosen)) * layout.toward_b
        if layout.controls.any():  # a gene's DNA shows the rest of its bias
            reads, b = (x[np.ix_(chosen, layout.controls)] for x in (study.experiment.allelic, study.experiment.b))
            seen, due = np.nansum(b, axis=1), (reads * expit(part[:, layout.controls])).sum(axis=1)
            seen, due = (logit((x + 0.5) / (reads.sum(axis=1) + 1)) for x in (seen, due))
            part = part + (seen - due)[:, None]
        odds[members[genes]] = np.where(layout.x & ~layout.male & np.isnan(study.skew.tau), np.nan, part)
    return odds


def cross_reads(study: Study, genes: np.ndarray) -> pd.DataFrame:
    """These genes' maternal and paternal reads in each cross, over the samples whose allele counts are fitted."""
    experiment, used = study.experiment, np.zeros(study.experiment.total.shape, bool)
    for members, layout in study.chromosomes():
        used[members] = layout.alleles
    reads, paternal, columns = experiment.allelic[genes], experiment.paternal[genes], {}
    for cross, mothers in (("ab", ~experiment.mother_b), ("ba", experiment.mother_b)):
        cells = used[genes] & mothers
        for parent, counts in (("maternal", reads - paternal), ("paternal", paternal)):
            columns[f"{parent}_reads_{cross}"] = np.where(cells.any(axis=1), (counts * cells).sum(axis=1), np.nan)
    return pd.DataFrame(columns, genes)
