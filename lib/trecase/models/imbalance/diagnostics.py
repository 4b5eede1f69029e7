"""How large mapping bias is, and what it does to calls (the analyses of Leon-Novelo et al. 2014).

Most functions take the rows of `trecase.imbalance` for one cross, joined to `bias_evidence`. As in the
paper, a model calls a gene when its p-value or posterior tail is below 0.05.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from trecase.experiment import Experiment, Floats
from trecase.models.imbalance.published import PooledCross, weighted
from trecase.samples.assignment import assignment_errors, share_of_b

LEVEL, _CRITICAL = 0.05, 1.96
#: The paper calls a gene biased beyond this distance from 1/2, and misassigned beyond this share of reads.
BIASED = 0.05
MISASSIGNED = 0.05

MODELS = {
    "": "Default (overdispersed)",
    "binomial_": "Binomial",
    "pg_half_": "PG, q = 1/2",
    "pg_fixed_": "PG, fixed q",
    "pg_dna_": "PG, q from DNA",
    "pg_random_": "PG, random φ",
    "nb_": "Negative binomial",
}


def models(table: pd.DataFrame) -> dict[str, str]:
    """The column prefix and the name of each model that has results in the table."""
    return {key: name for key, name in MODELS.items() if f"{key}p" in table and table[f"{key}p"].notna().any()}


def assignment_error(experiment: Experiment) -> pd.DataFrame:
    """Per gene, the share of each inbred parent's allele-specific RNA reads that went to the other strain.

    `error_a` and `error_b` are NaN below 20 reads. `misassigned` is true where either exceeds 5%.
    """
    error_a, error_b = assignment_errors(experiment)
    misassigned = np.round(np.fmax(error_a, error_b), 12) > MISASSIGNED
    return pd.DataFrame(
        {"gene": experiment.genes["gene"], "error_a": error_a, "error_b": error_b, "misassigned": misassigned}
    )


def bias_evidence(experiment: Experiment) -> pd.DataFrame:
    """Per gene, all that bears on its bias: `table_bias`, `ambiguity`, `dna_bias` and `assignment_error`.

    `dna_bias` needs 20 reads of F1 DNA. It is left out where the two alleles' doses are not equal.
    """
    equal_doses = (experiment.kind == "autosome") & (experiment.settings.maternal_copies == 1)
    return assignment_error(experiment).assign(
        autosomal=experiment.kind == "autosome",
        table_bias=experiment.genes["bias"],
        ambiguity=experiment.genes["ambiguity"],
        dna_bias=np.where(equal_doses, share_of_b(experiment, experiment.f1 & ~experiment.rna), np.nan),
    )


def favoured_by_error(table: pd.DataFrame) -> pd.Series:
    """Whether the strain with the larger theta also gets over 5% of the other parent's own reads."""
    return table["error_a"].where(table["theta"] > 0.5, table["error_b"]).round(12) > MISASSIGNED


def call_counts(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """For each model, the genes tested, those called at this FDR, and how many of them the default calls."""
    rows = [
        (name, table[f"{key}p"].count(), called.sum(), (called & (table["fdr"] <= fdr)).sum())
        for key, name in models(table).items()
        for called in [table[f"{key}fdr"] <= fdr]
    ]
    return pd.DataFrame(rows, columns=["model", "tested", "called", "also called by the default"])


def dna_standard(table: pd.DataFrame) -> str | None:
    """The prefix of the paper's standard, PG with the DNA's share as a fixed q, if there is DNA."""
    present = models(table)
    return next((key for key in ("pg_dna_", "pg_fixed_") if key in present and "nb_" in present), None)


def biased(table: pd.DataFrame, beyond: float = BIASED) -> pd.DataFrame:
    """The genes whose bias, by the table if there is one, is this far from 1/2 and is not 0 or 1."""
    distance = (table["table_bias" if table["table_bias"].notna().any() else "bias"] - 0.5).abs()
    return table[(distance > beyond) & (distance < 0.5)]


def _agreement(p: pd.Series, standard: pd.Series) -> dict[str, float]:
    both = p.notna() & standard.notna()
    called, truth = p[both] < LEVEL, standard[both] < LEVEL
    return {
        "tests": both.sum(),
        "AB/AB": (~called & ~truth).mean(),
        "AB/AI": (~called & truth).mean(),
        "AI/AB": (called & ~truth).mean(),
        "AI/AI": (called & truth).mean(),
        "false positive rate": called[~truth].mean(),
        "sensitivity": called[truth].mean(),
    }


def concordance(table: pd.DataFrame, standard: str) -> pd.DataFrame:
    """The paper's Table 2: each model's calls against those of the model with the prefix `standard`.

    AI is a call of allelic imbalance and AB is none. The cells are shares of genes, model/standard.
    """
    others = {key: name for key, name in models(table).items() if key != standard}
    return pd.DataFrame(
        [{"model": name} | _agreement(table[f"{key}p"], table[f"{standard}p"]) for key, name in others.items()]
    )


def filtering(table: pd.DataFrame) -> pd.DataFrame:
    """PG with q = 1/2 after each filter that the input allows, beside PG with q from the bias table.

    Gives the share of autosomal genes kept and of those called; with DNA, also the false positive rate
    against `dna_standard`.
    """
    known = table["table_bias"].notna() | table["table_bias"].isna().all()
    used = table.filter(regex="_p$|^(table_bias|ambiguity|error_.|misassigned)$")
    table = used[table["autosomal"] & table["pg_half_p"].notna() & known]
    dropped = {"No filter": pd.Series(False, table.index)}
    if table["ambiguity"].notna().any():
        dropped["Drop ambiguous genes"] = table["ambiguity"] > 0
    if table[["error_a", "error_b"]].notna().any(axis=None):
        dropped["Drop misassigned genes"] = table["misassigned"]
    if len(dropped) == 3:
        dropped["Drop both"] = (table["ambiguity"] > 0) | table["misassigned"]
    strategies = {name: table["pg_half_p"].mask(genes) for name, genes in dropped.items()}
    if table["table_bias"].notna().any():
        strategies["Drop biased genes"] = table["pg_half_p"].mask((table["table_bias"] - 0.5).abs() > BIASED)
        strategies["Model the bias"] = table["pg_fixed_p"]
    result = pd.DataFrame(
        [(name, p.notna().mean(), (p.dropna() < LEVEL).mean()) for name, p in strategies.items()],
        columns=["strategy", "kept", "called"],
    )
    if standard := dna_standard(table):
        rates = (_agreement(p, table[f"{standard}p"])["false positive rate"] for p in strategies.values())
        result["false positive rate"] = list(rates)
    return result


def sliding_bias(cross: PooledCross, unbiased: Floats | float = 0.5) -> pd.DataFrame:
    """Refit PG at each `bias` of the setting `bias_grid`. One row per gene.

    `pg_b_up_to` is the largest value at which strain B's allele is called the higher, and `pg_a_down_to` the
    smallest at which strain A's is. `pg_robust` is true if one of the two holds on the whole grid.
    `unbiased` is strain B's share with neither bias nor imbalance.
    """
    grid = np.unique(cross.settings.bias_grid)
    b_reads, a_reads = (x + 0.5 for x in cross.by_strain)
    distance = np.abs(logit(weighted(grid[:, None], unbiased)) - np.log(b_reads / a_reads))
    from_change = np.abs(distance - _CRITICAL * np.sqrt(1 / b_reads + 1 / a_reads))  # by the normal approximation
    # The posterior of theta falls as the bias rises, so a call at one bias bounds those at the others.
    higher, most = np.multiply.outer([-1, 1], np.tile(cross.wanted, (len(grid), 1)))  # +1 for strain B, -1 for A
    places = np.arange(len(grid))[:, None]
    while (open_ := higher < most).any():
        tried, genes = np.where(open_, np.fmin(from_change, 1e9), np.inf).argmin(axis=0), open_.any(axis=0)
        fit = replace(cross, wanted=genes).pg_fixed(weighted(grid[tried], unbiased))
        call = 1 * (fit.low > 0.5) - (fit.high < 0.5)
        higher = np.where(open_ & (places <= tried), np.maximum(higher, call), higher)
        most = np.where(open_ & (places >= tried), np.minimum(most, call), most)
    b, a = higher > 0, higher < 0
    return pd.DataFrame(
        {
            "pg_b_up_to": np.fmax.reduce(np.where(b, grid[:, None], np.nan)),
            "pg_a_down_to": np.fmin.reduce(np.where(a, grid[:, None], np.nan)),
            "pg_robust": b.all(axis=0) | a.all(axis=0),
        }
    )


def call_ranges(experiment: Experiment, table: pd.DataFrame) -> pd.DataFrame:
    """For each gene that the default or PG with fixed q calls in one cross, the biases under which it holds.

    `table` has a row for every gene of `experiment`. Between `bias_from` and `bias_to` the default model's
    95% interval stays on the `higher` strain's side of 1/2, and `robust` says that this covers `bias_grid`.
    The columns of `sliding_bias` follow.
    """
    settings, (strain_a, strain_b) = experiment.settings, experiment.strains
    wanted = (table[["fdr", "pg_fixed_fdr"]] <= settings.fdr).any(axis="columns").to_numpy()
    rna = experiment.rna & (experiment.cross == table["cross"].iloc[0])
    cross, table = PooledCross.of(experiment.select(genes=wanted), rna, experiment.f1 & ~experiment.rna), table[wanted]
    bias, low, high, expected = (table[name].to_numpy(float) for name in ("bias", "low", "high", "expected"))
    called, b_higher = (table["fdr"] <= settings.fdr).to_numpy(), (table["theta"] > 0.5).to_numpy()
    start = np.where(called, np.where(b_higher, 0, weighted(high, bias)), np.nan)
    end = np.where(called, np.where(b_higher, weighted(low, bias), 1), np.nan)
    ranges = table[["gene", "cross", "bias", "theta", "fdr", "pg_fixed_fdr"]].assign(
        higher=np.where(b_higher, strain_b, strain_a),
        favoured_by_error=favoured_by_error(table),
        bias_from=start,
        bias_to=end,
        robust=(start <= min(settings.bias_grid)) & (end >= max(settings.bias_grid)),
    )
    sliding = sliding_bias(cross, weighted(expected, 1 - bias))
    return ranges.join(sliding.set_axis(table.index))
