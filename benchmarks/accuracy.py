"""Error rates and power of the default method on simulated studies, beside edgeR QL where it is installed."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from scipy.stats import chi2

import peers
import trecase
from recipes import Recipe
from trecase.models import background

FDR = 0.05


def genomic_control(recipe: Recipe, genes: int, seed: int) -> pd.Series:
    """The moderated statistic with no background, divided by the inflation of its median."""
    with mock.patch.object(background, "LEAST_GENES", np.inf):
        table = trecase.fit(recipe.draw(genes, seed)[1])
    inflation = max(table["parent_stat"].median() / chi2.median(1), 1)
    return peers.calls(chi2.sf(table["parent_stat"] / inflation, 1), table["parent_log2fc"], FDR)


def summed_lanes(recipe: Recipe, genes: int, seed: int) -> pd.Series:
    return trecase.fit(replace(recipe, lanes=1).draw(genes, seed)[1])["imprinting"]


def library_dropped(recipe: Recipe, genes: int, seed: int) -> pd.Series:
    return trecase.fit(recipe.draw(genes, seed)[1].select(samples=slice(1, None)))["imprinting"]


class Case(NamedTuple):
    recipe: Recipe
    baseline: Callable[[Recipe, int, int], pd.Series] | None = None  # what a user who knew the fault could do


DESIGNS = {
    "1+1": Recipe(1),
    "1+2": Recipe(2, lone=True),
    "2+2": Recipe(2),
    "3+3": Recipe(3),
    "3+3, inbreds": Recipe(3, inbreds=3),
    "6+6, both sexes": Recipe(3, sexes="FM"),
}
GROUPS = {
    "clean": {name: Case(recipe) for name, recipe in DESIGNS.items()},
    "heavy": {name: Case(replace(DESIGNS[name], heavy_tails=True)) for name in ("1+1", "1+2", "2+2", "3+3")},
    "faults": {
        "litters 1x4, k 0.5": Case(Recipe(4, litter_noise=0.5), genomic_control),
        "litters 1x4, k 1": Case(Recipe(4, litter_noise=1), genomic_control),
        "litters 2x3, k 1": Case(Recipe(6, litters=2, litter_noise=1), genomic_control),
        **{
            f"litters 1x4, k {k}, heavy tails": Case(Recipe(4, litter_noise=k, odd_litters=True), genomic_control)
            for k in (0.5, 1)
        },
        "2+2 in 3 lanes": Case(Recipe(2, lanes=3), summed_lanes),
        "one library, 20x dispersion": Case(Recipe(poor_noise=20), library_dropped),
        "one library, 20 reads a molecule": Case(Recipe(poor_reads_per_molecule=20), library_dropped),
        "1+3, the one at 20 reads a molecule": Case(Recipe(lone=True, poor_reads_per_molecule=20)),
        "30 reads a molecule": Case(Recipe(reads_per_molecule=30)),
    },
    "tissue": {
        f"{share:.1%} {given}".strip(): Case(Recipe(tissue=share, tissue_given=given))
        for share in (0, 0.005, 0.01, 0.03, 0.08, 0.1)
        for given in ("", "profile", "list")
    },
}


def score(calls: pd.Series, genome: pd.DataFrame) -> dict[str, float]:
    """A call of the wrong parent is false."""
    figures = {}
    for parent, right in (("maternal", genome["b1"] < 0), ("paternal", genome["b1"] > 0)):
        called = calls == parent
        figures |= {f"{parent} true": (called & right).sum(), f"{parent} false": (called & ~right).sum()}
    return figures | {kind: figures[f"maternal {kind}"] + figures[f"paternal {kind}"] for kind in ("true", "false")}


def score_strain(called: pd.Series, genome: pd.DataFrame) -> dict[str, float]:
    real = genome["b0"] != 0
    return {"strain true": (called & real).sum(), "strain false": (called & ~real).sum()}


def one_study(case: Case, genes: int, seed: int, edger: bool) -> pd.Series:
    """The figures of each tool."""
    genome, experiment = case.recipe.draw(genes, seed)
    table = trecase.fit(experiment)
    ours = score(table["imprinting"], genome) | score_strain(table["strain_fdr"] <= FDR, genome)
    ours["unconfirmed"] = (table["imprinting"] == "maternal_unconfirmed").sum()
    for test, truth in (("parent", genome["b1"]), ("strain", genome["b0"])):
        null_p = table[f"{test}_p"][truth == 0].dropna()
        low, high = (table[f"{test}_log2fc_{end}"] * np.log(2) for end in ("low", "high"))
        ours |= {f"{test} <{level} %": 100 * (null_p < level).mean() for level in (0.05, 0.001)}
        ours[f"{test} cover %"] = 100 * truth.between(low, high)[low.notna()].mean()
    tools = {"trecase": ours}
    if case.baseline:
        tools[case.baseline.__name__.replace("_", " ")] = score(case.baseline(case.recipe, genes, seed), genome)
    if edger and not case.recipe.tissue_given:
        theirs = peers.edger_calls(experiment, FDR)
        tools["edgeR"] = score(theirs["imprinting"], genome) | score_strain(theirs["strain"], genome)
    return pd.concat({tool: pd.Series(figures) for tool, figures in tools.items()})


def report(group: str, means: pd.DataFrame) -> None:
    """Shares of false calls are of all the seeds' calls together."""
    for kind in ("", "maternal ", "strain "):
        means[f"{kind}false %"] = 100 * means[f"{kind}false"] / (means[f"{kind}true"] + means[f"{kind}false"])
    columns = ["true", "false", "false %", "unconfirmed", "strain true", "strain false %"]
    if group == "tissue":
        columns = [
            "maternal true",
            "maternal false",
            "maternal false %",
            "paternal true",
            "paternal false",
            *columns[3:],
        ]
    print(f"\n{group}\n{means[columns].round(1).to_string(na_rep='')}", flush=True)
    if group != "tissue":
        print(means.xs("trecase", level=1).filter(regex="<|cover").round(2).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=15_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202, 203, 204, 205])
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    edger = not options.no_peers and peers.installed("edgeR")
    for group in options.groups:
        means = {
            name: pd.DataFrame(one_study(case, options.genes, seed, edger) for seed in options.seeds).mean()
            for name, case in GROUPS[group].items()
        }
        report(group, pd.concat({name: x.unstack(sort=False) for name, x in means.items()}))


if __name__ == "__main__":
    main()
