"""A row per sample: the verdicts of the checks, and the skew of X inactivation."""

import numpy as np
import pandas as pd

from trecase.experiment import Experiment
from trecase.samples.checks import Checked
from trecase.samples.checks.measures import ratio
from trecase.samples.typical import LEAST_READS
from trecase.tables.levels import Level, gene_names, stacked


def with_problems(checked: pd.DataFrame) -> pd.DataFrame:
    """The samples that a check had something to say about, the excluded ones first."""
    rows = checked[checked["problem"].fillna("") != ""].sort_values("used", kind="stable")
    added = rows["added_to"].fillna("") != "" if "added_to" in rows else False
    verdict = np.where(rows["used"], np.where(added, "added up", "kept"), "excluded")
    return pd.DataFrame({"sample": rows["sample"], "verdict": verdict, "why": rows["problem"]})


def females(experiment: Experiment, checked: pd.DataFrame | Checked) -> pd.DataFrame:
    """The samples that have a skew, with it also as the share of cells whose strain B X is active."""
    stage = Checked.of(experiment, checked)
    experiment, checked = stage.summed.select(genes=(stage.summed.kind == "x") | stage.summed.xist), stage.summed_table
    reads, b = (np.nansum(x[experiment.xist], axis=0) for x in (experiment.allelic, experiment.b))
    mother_b = experiment.mother_b
    xist = ratio(b, np.where(reads >= LEAST_READS, reads, 0))
    table = checked.assign(
        cross=experiment.cross,
        strain_a=experiment.samples["strain_a"],
        strain_b=experiment.samples["strain_b"],
        b_active=checked["tau"].where(mother_b, 1 - checked["tau"]),
        b_active_low=checked["tau_low"].where(mother_b, 1 - checked["tau_high"]),
        b_active_high=checked["tau_high"].where(mother_b, 1 - checked["tau_low"]),
        x_genes=(experiment.allelic[experiment.kind == "x"] >= LEAST_READS).sum(axis=0),
        xist_b=xist,
        xist_maternal=np.where(mother_b, xist, 1 - xist),
    )
    return table[table["tau"].notna() & table["used"]]


def by_cross(skews: pd.DataFrame, split_by: str | None) -> pd.DataFrame:
    """The mean skew of each cross."""
    groups = skews.groupby(list(dict.fromkeys(filter(None, [split_by, "cross"]))), sort=False)
    table = groups.agg(
        **{
            "females": ("tau", "size"),
            "maternal X active": ("tau", "mean"),
            "lowest": ("tau", "min"),
            "highest": ("tau", "max"),
            "maternal share of Xist": ("xist_maternal", "mean"),
        }
    )
    return table.reset_index()


def examples(skews: pd.DataFrame, most: int = 4) -> list[str]:
    """Females that span the range of skew, of those with chrX genes to show."""
    ordered = skews[skews["x_genes"] > 0].sort_values("tau", kind="stable")["sample"]
    return list(ordered.iloc[np.linspace(0, len(ordered) - 1, min(most, len(ordered))).round().astype(int)])


def escapees(levels: list[Level]) -> pd.DataFrame:
    """The genes called as escaping, the most significant first. The levels hold the result of `trecase.fit`."""
    tables = []
    for level in levels:
        rows = level.table[level.table["x_inactivation"] == "escapes"].sort_values("escape_p")
        columns = {"gene": gene_names(rows), "FDR": rows["escape_fdr"], "allele-specific reads": rows["mean_allelic"]}
        tables.append(pd.DataFrame(columns))
    return stacked(levels, tables)
