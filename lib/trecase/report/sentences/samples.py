"""What the checks and estimates say of the samples."""

from collections.abc import Mapping

import pandas as pd

from trecase.experiment import Experiment
from trecase.records import Applied
from trecase.tables.levels import Level
from trecase.tables.samples import with_problems
from trecase.text import counted, listed, span


def problem_sentences(checked: pd.DataFrame) -> list[tuple[str, str]]:
    """What became of some samples, and why. Those with the same problem are named together."""
    groups = with_problems(checked).groupby(["verdict", "why"], sort=False)["sample"].agg(list)
    return [
        (f"{'Each of ' if len(names) > 1 else ''}{listed(names, 20)} is {fate.replace('added up', 'used')}.", why)
        for (fate, why), names in zip(groups.index, groups, strict=True)
    ]


def verdict(checked: pd.DataFrame) -> str:
    problems = with_problems(checked)
    excluded, kept = (problems["sample"][problems["verdict"] == word] for word in ("excluded", "kept"))
    sums = checked.loc[problems.index[problems["verdict"] == "added up"], "added_to"]
    rest = f" {len(sums):,} rows of the sheet are added up to {counted(sums.nunique(), 'sample')}." if len(sums) else ""
    rest += f" Kept, with a note: {listed(kept)}." if len(kept) else ""
    if not len(excluded):
        return (f"All {len(checked):,} samples are used." if len(checked) > 1 else "The one sample is used.") + rest
    return f"{len(checked) - len(excluded)} of {len(checked)} samples are used.{rest} Excluded: {listed(excluded)}."


def depth_sentence(checked: pd.DataFrame) -> str:
    reads, allelic = checked["reads"].dropna(), checked["allelic_reads"]
    if not len(reads):
        return f"There are no totals. A sample has {span(allelic.fillna(0).astype(int))} allele-specific reads."
    share = (allelic / checked["reads"])[(allelic > 0) & (checked["reads"] > 0)]
    rest = f"A median of {share.median():.0%} are" if len(share) else "None is"
    return f"A sample has {span(reads.astype(int))} reads in genes. {rest} allele-specific."


def skew_sentence(skews: pd.DataFrame) -> str:
    tau = skews["tau"]
    span = " to ".join(dict.fromkeys([f"{tau.min():.0%}", f"{tau.max():.0%}"]))
    sentence = f"In {counted(len(skews), 'F1 female')}, the maternal X is active in {span} of cells."
    means = skews.groupby("cross")["b_active"].mean()
    if len(means) == 2 and skews["strain_b"].nunique() == 1:
        strain = skews["strain_b"].iloc[0]
        sentence += f" Averaged over both cross directions, the {strain} X is active in {means.mean():.0%}."
    elif len(means) == 1:
        sentence += f" With one cross direction ({means.index[0]}), that may follow the parent or the strain."
    return sentence


def tick_sentence(experiment: Experiment) -> str:
    """The key to `tables.gene.expected_shares` in a chart."""
    skew = (experiment.kind == "x").any()
    causes = ["the parents' doses", "bias", *["X inactivation"] * bool(skew)]
    return f"A tick is what the sample would show with no effect, given {listed(causes)}."


def tissue_sentence(checked: pd.DataFrame, levels: list[Level], applied: Mapping[str, Applied]) -> str:
    shares = checked["maternal_tissue"][
        checked["sample"].isin(pd.concat(x.experiment.samples["sample"] for x in levels))
    ]
    if shares.isna().all():
        return "There are too few well-covered genes to estimate the share of maternal tissue."
    if not shares.max():
        return "No sample shows maternal tissue."
    size = f"up to {shares.max():.1%} of a sample's reads"
    if any(x.calls and (x.calls.maternal_rna or x.calls.maternal_tissue == "profile") for x in applied.values()):
        return f"Maternal tissue is estimated at {size}."
    return (
        f"Taken together, the samples show no maternal tissue. Single ones have a maternal excess of {size}, "
        "which their own mapping bias can also give."
    )
