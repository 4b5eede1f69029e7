"""The simulations of Leon-Novelo et al. 2014 (BMC Genomics 15:920).

The paper drew its depths from real data and does not give them. Here a gene's allele-specific reads per
replicate are log-normal with median 260 and log-scale spread 1.2, in every study, with three replicates.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from trecase.analysis import imbalance
from trecase.experiment import Experiment, Floats
from trecase.mapping.parents import Parents
from trecase.mapping.reads import Aligner, ReadSimulation, assign
from trecase.models.imbalance.diagnostics import LEVEL
from trecase.models.imbalance.published import PooledCross
from trecase.simulation import draw_counts, realistic_genome, sample_sheet

#: Percent of balanced genes called, as published.
TABLE_1 = {"Binomial": 4.9, "Negative binomial": 3.5, "PG, random φ": 3.8, "PG, q = 1/2": 3.2}
KNOWN_BIAS = 2.6
#: Percent of regions, as published.
LINES_BY_TESTER = {"biased in every cross": 18.0, "biased in some crosses": 3.0}

DEFAULT = "Default (overdispersed)"
_NONE = 1e-9  # a dispersion that leaves Poisson counts
_LETTERS = np.frombuffer(b"ACGT", np.uint8)

Genome = dict[str, str]


class Size(NamedTuple):
    genes: int
    lines: int
    sequenced_genes: int


SIZES = {"quick": Size(1_000, 6, 100), "full": Size(20_000, 94, 600)}


def wide(table: pd.DataFrame, rows: str, columns: str, label: str) -> pd.DataFrame:
    """The `called` of a study's table as a grid, with `label` as the format of its columns' names."""
    grid = table.pivot_table("called", rows, columns, sort=False)
    return grid.rename(columns=label.format).reset_index()


def draw_study(
    genes: int,
    *,
    bias: Floats | float = 0.5,
    theta: Floats | float = 0.5,
    rho: Floats | float = 0.0,
    dna_depth: float = 0.0,
    seed: int = 0,
    **settings: Any,
) -> Experiment:
    """Three F1 replicates with strain B as father, and three DNA controls at `dna_depth` times their depth.

    `rho` is the correlation of reads within an RNA replicate. The DNA is binomial.
    """
    depth = np.exp(np.random.default_rng([seed, 5]).normal(np.log(260), 1.2, genes))
    effect = logit(theta)
    genome = realistic_genome(genes, seed=seed).assign(
        mean=depth / np.cosh(effect / 2),
        allelic_share=1.0,
        phi=_NONE,
        rho=rho / (1 - rho) + _NONE,
        rho_dna=_NONE,
        b0=effect,
        b1=0.0,
        bias=bias,
    )
    sheet = sample_sheet(3, 0, dna=3 if dna_depth else 0, seed=seed)
    return draw_counts(
        genome, sheet.assign(depth=np.where(sheet["assay"] == "dna", dna_depth, 1.0)), seed=seed, **settings
    )


def _percent(p: Any) -> float:
    p = np.asarray(p)
    return float(100 * np.mean(p[~np.isnan(p)] < LEVEL))


def _cross(experiment: Experiment, **settings: Any) -> PooledCross:
    return PooledCross.of(experiment.with_settings(**settings), experiment.rna, ~experiment.rna)


def _default(experiment: Experiment, bias: Floats | float = np.nan) -> float:
    """The default call's rate, told `bias` if it is given. The samples are sound, so all are kept."""
    told = replace(experiment, genes=experiment.genes.assign(bias=bias)).with_settings(keep_samples="all")
    return _percent(imbalance(told, published=False)["p"])


def table_1(genes: int, **settings: Any) -> pd.DataFrame:
    """Percent of genes called with no bias and no imbalance, with DNA at the RNA's depth and a fifth."""
    rows: list[tuple[str, str, float, float]] = []
    for depth in (1.0, 0.2):
        experiment = draw_study(genes, dna_depth=depth, **settings)
        if depth == 1:
            for test in ("exact", "z"):
                rows.append(("Binomial", test, np.nan, _percent(_cross(experiment, binomial_test=test).binomial().p)))
        for priors in ("code", "paper"):
            cross = _cross(experiment, pg_priors=priors)
            if depth == 1:
                rows.append(("PG, q = 1/2", priors, np.nan, _percent(cross.pg_fixed(0.5).p)))
            rows.append(("PG, random φ", priors, depth, _percent(cross.pg_random().p)))
        cross = _cross(experiment, pg_priors="code")
        from_dna = (cross.y_dna + 0.5) / (cross.y_dna + cross.x_dna + 1)
        rows.append(("PG, q from DNA", "code", depth, _percent(cross.pg_fixed(from_dna).p)))
        rows.append(("Negative binomial", "", depth, _percent(cross.nb().p)))
        rows.append((DEFAULT, "", depth, _default(experiment)))
    table = pd.DataFrame(rows, columns=["model", "variant", "dna_depth", "ours"])
    table = table.assign(
        standard_error=np.sqrt(table["ours"] * (100 - table["ours"]) / genes),
        paper=table["model"].map(TABLE_1),
    )
    return table.sort_values(["model", "variant"], kind="stable", ignore_index=True)


def figure_2(genes: int, percents: Sequence[float] = (0, 1, 2, 5, 10, 20), **settings: Any) -> pd.DataFrame:
    """Percent of balanced genes called when the true bias is 0.5 (1 + x%) and a model assumes none."""
    rows = []
    for x in percents:
        bias = 0.5 * (1 + x / 100)
        experiment = draw_study(genes, bias=bias, **settings)
        rates = {
            "Binomial, z": _percent(_cross(experiment, binomial_test="z").binomial().p),
            "Binomial, exact": _percent(_cross(experiment, binomial_test="exact").binomial().p),
            "PG, code priors": _percent(_cross(experiment, pg_priors="code").pg_fixed(0.5).p),
            "PG, paper priors": _percent(_cross(experiment, pg_priors="paper").pg_fixed(0.5).p),
            "Default, told q = 1/2": _default(experiment, 0.5),
            "Default, told nothing": _default(experiment),
        }
        rows += [(x, model, rate) for model, rate in rates.items()]
    return pd.DataFrame(rows, columns=["bias_percent", "model", "called"])


def figure_3(
    genes: int,
    biases: Sequence[float] = (0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65),
    errors: Sequence[float] = (0, 1, 2, 5, 10),
    **settings: Any,
) -> pd.DataFrame:
    """Percent of balanced genes that PG, with the `code` priors, calls when told q = (1 + error%) bias."""
    rows = []
    for bias in biases:
        cross = _cross(draw_study(genes, bias=bias, **settings), pg_priors="code")
        rows += [(bias, error, _percent(cross.pg_fixed(bias * (1 + error / 100)).p)) for error in errors]
    return pd.DataFrame(rows, columns=["bias", "error_percent", "called"])


def overdispersion(
    genes: int, rhos: Sequence[float] = (0, 0.001, 0.005, 0.02, 0.05, 0.2), **settings: Any
) -> pd.DataFrame:
    """Percent of balanced genes called by each model when replicates vary; no bias, equal DNA depth."""
    rows = []
    for rho in rhos:
        experiment = draw_study(genes, rho=rho, dna_depth=1, **settings)
        cross = _cross(experiment, pg_priors="code", binomial_test="exact")
        rates = {
            "Binomial": _percent(cross.binomial().p),
            "PG, code priors": _percent(cross.pg_fixed(0.5).p),
            "PG, paper priors": _percent(_cross(experiment, pg_priors="paper").pg_fixed(0.5).p),
            "PG, random φ": _percent(cross.pg_random().p),
            "Negative binomial": _percent(cross.nb().p),
            DEFAULT: _default(experiment),
        }
        rows += [(rho, model, rate) for model, rate in rates.items()]
    return pd.DataFrame(rows, columns=["rho", "model", "called"])


def lines_by_tester(genes: int, lines: int, *, seed: int = 0) -> pd.DataFrame:
    """The line's share of assigned 100 bp reads, genes by lines, when each line is crossed to one tester.

    Genes are 1 kb. Every genotype has its own SNPs, at 1 in 300 bases, on one ancestral genome. There, a
    tenth of the genes share a stretch with a paralog: an exact copy for half, 3% diverged for the others.
    """
    rng = np.random.default_rng([seed, 6])
    ancestor = random_genes(rng, genes)
    sources, hosts = np.reshape(rng.choice(list(ancestor), genes // 20 * 2, replace=False), (2, -1)).tolist()
    for index, (host, piece) in enumerate(zip(hosts, _partial_copies(rng, ancestor, sources).values(), strict=True)):
        copy = with_snps(rng, {host: piece}, 0.03 * (index % 2))[host]
        ancestor[host] = copy + ancestor[host][len(copy) :]
    tester, *others = (with_snps(rng, ancestor, 1 / 300) for _ in range(lines + 1))
    shares = {
        f"line{i + 1}": ReadSimulation(Parents(tester, line, 100)).aligned().set_index("gene")["bias"]
        for i, line in enumerate(others)
    }
    return pd.DataFrame(shares)


def biased_crosses(shares: pd.DataFrame) -> pd.Series:
    """For each gene of `lines_by_tester`, the share of its informative crosses in which q is not 1/2."""
    return ((shares != 0.5) & shares.notna()).sum(axis=1) / shares.count(axis=1)


def beside_the_paper(shares: pd.DataFrame) -> pd.DataFrame:
    """Percent of the genes of `lines_by_tester` that are biased in every cross, and in some."""
    biased = biased_crosses(shares).dropna()
    ours = [100 * (biased == 1).mean(), 100 * biased.between(0, 1, inclusive="neither").mean()]
    return pd.DataFrame({"genes": list(LINES_BY_TESTER), "ours": ours, "paper": LINES_BY_TESTER.values()})


def _sequenced(parents: Parents, rng: np.random.Generator, replicates: int) -> Floats:
    """Allele counts, parents by genes by replicates, of a balanced F1 whose reads BWA aligns one by one."""
    counts = np.zeros((2, len(parents.genes) + 1, replicates))
    aligners = [Aligner(parents, parent) for parent in (0, 1)]
    sources = [parent[gene] for parent in parents.sequences for gene in parents.genes]
    length = parents.read_length
    for replicate in range(replicates):
        exact = [s[i : i + length] for s in sources for i in rng.integers(len(s) - length + 1, size=rng.poisson(100))]
        text = with_snps(rng, {"": "".join(exact)}, 0.005)[""]
        reads = [text[i : i + length] for i in range(0, len(text), length)]
        np.add.at(counts[..., replicate], assign(*(aligner.align(reads) for aligner in aligners)), 1)
    return counts[:, :-1]


def planted_duplications(genes: int, *, seed: int = 0, **settings: Any) -> pd.DataFrame:
    """Read simulation on two random parents, and its effect on calls in balanced genes. A row per gene.

    `copy_in` is the parent that has a second copy of part of the gene. The RNA is made apart from the
    simulation: three replicates of 200 reads per gene, from random places and with 0.5% of bases wrong.
    """
    a, b = pair_with_duplications(genes, seed=seed)
    parents = Parents(a, b, 100)
    table = ReadSimulation(parents).aligned()
    reads_a, reads_b = _sequenced(parents, np.random.default_rng([seed, 7]), 3)
    cross = _cross(replace(draw_study(genes, seed=seed, **settings), a=reads_a, b=reads_b), pg_priors="code")
    copies = table["gene"] + "_copy"
    return table.assign(
        copy_in=np.select([copies.isin(list(a)), copies.isin(list(b))], ["A", "B"], "neither"),
        observed=cross.y / (cross.y + cross.x),
        pg_half_p=cross.pg_fixed(0.5).p,
        pg_fixed_p=cross.pg_fixed(table["bias"].to_numpy()).p,
    )


def random_genes(rng: np.random.Generator, genes: int, length: int = 1000) -> Genome:
    return {f"gene{i + 1:05d}": rng.choice(_LETTERS, length).tobytes().decode() for i in range(genes)}


def with_snps(rng: np.random.Generator, genome: Genome, rate: float) -> Genome:
    """A copy in which each base is replaced by another with this probability."""

    def mutated(sequence: str) -> str:
        codes = np.searchsorted(_LETTERS, np.frombuffer(sequence.encode(), np.uint8))
        sites = np.flatnonzero(rng.random(len(codes)) < rate)
        codes[sites] += rng.integers(1, 4, len(sites))
        return _LETTERS[codes % 4].tobytes().decode()

    return {name: mutated(sequence) for name, sequence in genome.items()}


def _partial_copies(rng: np.random.Generator, genome: Genome, genes: list[str]) -> Genome:
    """A stretch of 20% to 60% of each of these genes, named `GENE_copy`."""
    copies = {}
    for gene in genes:
        size = int(len(genome[gene]) * rng.uniform(0.2, 0.6))
        start = rng.integers(len(genome[gene]) - size)
        copies[f"{gene}_copy"] = genome[gene][start : start + size]
    return copies


def pair_with_duplications(
    genes: int, *, length: int = 1000, duplicated: float = 0.2, snp_rate: float = 0.01, seed: int = 0
) -> tuple[Genome, Genome]:
    """Parents A and B. A share `duplicated` of the genes have a partial copy in one parent only."""
    rng = np.random.default_rng([seed, 4])
    a = random_genes(rng, genes, length)
    b = with_snps(rng, a, snp_rate)
    chosen = rng.choice(list(a), round(genes * duplicated), replace=False).tolist()
    return a | _partial_copies(rng, a, chosen[::2]), b | _partial_copies(rng, b, chosen[1::2])
