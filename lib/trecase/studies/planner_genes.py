"""The genes for which a study is planned: those of a pilot run, or simulated ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from trecase.errors import InputError
from trecase.experiment import Floats, chromosome_kinds
from trecase.readers.table import Table
from trecase.readers.tabular import read_table
from trecase.simulation import realistic_genome
from trecase.studies.planner_plan import Plan
from trecase.text import listed

DEFAULT_GENES = 15_000

_LEAST_GENES = 200
_LEAST_INFORMATION = 0.1  # of the median gene; 3 + 3 samples of 10 million reads give about 0.2
_USUAL_SPREAD = 1.0  # the sd of log dispersion between genes, where a pilot cannot show it
_USUAL_PHI = np.exp(-4)
_SPREADS = (0.05, 3.0)


@dataclass(frozen=True, eq=False)
class Population:
    """Genes from which genomes are drawn.

    Attributes:
        genes: `per_million` (expected reads at a depth of 1), `allelic_share`, the means `log_phi` and
            `log_rho` with their `_sd`, and `informative`: whether the gene counts towards power.
        source: where the genes come from, in a sentence or two.
        totals: whether the study will have total counts.
        maternal_copies: those of the tissue.
        rough: whether the pilot has too few replicates or reads to tell dispersion from counting noise.
    """

    genes: pd.DataFrame
    source: str = ""
    totals: bool = True
    maternal_copies: int = 1
    rough: bool = False

    def draw(self, size: int, seed: int) -> pd.DataFrame:
        """A genome without effects, at a depth of 1. Each gene is used equally often, to within one."""
        rng = np.random.default_rng([seed, 9])
        genes = self.genes.iloc[np.resize(rng.permutation(len(self.genes)), size)]
        return realistic_genome(size).assign(
            mean=genes["per_million"].to_numpy(),
            allelic_share=genes["allelic_share"].to_numpy(),
            informative=genes["informative"].to_numpy(),
            **{name: rng.lognormal(genes[f"log_{name}"], genes[f"log_{name}_sd"]) for name in ("phi", "rho")},
            b0=0.0,
            b1=0.0,
        )

    def summary(self) -> pd.DataFrame:
        """Quantiles of what is assumed about the informative genes."""
        genome = self.draw(len(self.genes), 0).query("informative")
        names = {
            "mean": "reads per million",
            "allelic_share": "allele-specific share",
            "phi": "dispersion of totals (phi)",
            "rho": "dispersion of allele counts (rho)",
        }
        quantiles = genome[list(names)].rename(columns=names).quantile([0.1, 0.5, 0.9])
        return quantiles.set_axis(["10% of genes below", "median", "10% above"]).T.reset_index(names="quantity")


def population(plan: Plan) -> Population:
    """The genes of the plan's pilot, or the default ones."""
    if plan.pilot is not None:
        return _from_pilot(plan, plan.pilot.expanduser())
    genome = realistic_genome(DEFAULT_GENES)
    for name in ("rho", "allelic_share"):
        if median := getattr(plan, name):
            genome[name] *= median / genome[name].median()
    source = (
        f"No pilot was given, so the plan is for {DEFAULT_GENES:,} simulated genes. Embryos and endosperm "
        "can have a `rho` of 0.1 or more, which needs many more replicates than 0.005 does."
    )
    return known_population(genome.assign(allelic_share=genome["allelic_share"].clip(upper=1)), source)


def known_population(genome: pd.DataFrame, source: str = "") -> Population:
    """The genes of a simulated genome, with their true parameters."""
    genes = genome.filter(["allelic_share", "informative"]).assign(
        per_million=1e6 * genome["mean"] / genome["mean"].sum(),
        log_phi=np.log(genome["phi"]),
        log_rho=np.log(genome["rho"]),
        log_phi_sd=0.0,
        log_rho_sd=0.0,
        informative=genome.get("informative", True),
    )
    return Population(genes, source)


def unshrink(estimates: Floats, reads: Floats, df: int) -> tuple[Floats, Floats]:
    """The mean and sd of each gene's true log dispersion, from shrunken estimates on `df` residual df.

    The estimates vary less than the truth: by the law of total variance, the prior's variance is theirs plus
    the mean posterior variance. Genes without an estimate get the prior at the nearest depth.
    """
    known = estimates > 0
    depth = np.log(np.clip(reads, max(reads[known].min(), 0.1), reads[known].max()))
    powers = np.vander(depth - depth.mean(), 3)
    trend = powers @ np.linalg.lstsq(powers[known], np.log(estimates[known]))[0]
    centre = np.where(known, np.log(np.where(known, estimates, 1)), trend)
    part, information = _information(np.exp(centre), np.exp(depth), known * df)

    def unexplained(sd: float) -> float:
        return sd**2 - np.mean(1 / (1 / sd**2 + information[known])) - np.var((centre - trend)[known])

    narrow, wide = _SPREADS
    if df <= 0:
        sd = _USUAL_SPREAD
    elif unexplained(narrow) * unexplained(wide) < 0:
        sd = brentq(unexplained, narrow, wide)
    else:
        sd = narrow if unexplained(narrow) >= 0 else wide
    variance = 1 / (1 / sd**2 + information)
    # An estimate gives the posterior mean precision, which puts it above the median if `part` is small.
    return centre + (part - 0.5) * variance, np.sqrt(variance)


def _information(dispersion: Floats, reads: Floats, df: np.ndarray | int) -> tuple[Floats, Floats]:
    """A dispersion's part in the variance of a count, and the Fisher information about its log."""
    part = dispersion / (dispersion + 1 / reads)
    return part, df * part**2 / 2


def _from_pilot(plan: Plan, folder: Path) -> Population:
    folder = folder.parent if folder.is_file() else folder
    results = folder / "results" if (folder / "results").is_dir() else folder
    if not (results / "genes.tsv").is_file():
        raise InputError(
            f"`pilot`: {folder} has no results/genes.tsv. Give the full path of the folder that `trecase run` wrote."
        )
    genes, samples = _one_level(read_table(results / "genes.tsv"), read_table(results / "samples.tsv"), plan.level)
    if genes.has("strain_lambda") or genes.has("parent_lambda"):
        raise InputError(
            f"{genes.name} comes from `method: paper`, whose dispersions are too noisy to plan with. "
            "Run the pilot again with the default method."
        )
    total, allelic, phi, rho = (
        np.nan_to_num(genes.numbers(genes.need(name))) for name in ("mean_total", "mean_allelic", "phi", "rho")
    )
    kept = (chromosome_kinds(pd.Series(genes.labels("chrom"))) == "autosome") & (total + allelic > 0)
    total, allelic, phi, rho = (x[kept] for x in (total, allelic, phi, rho))
    informative = (rho > 0) & (allelic > 0)
    if informative.sum() < _LEAST_GENES:
        raise InputError(
            f"{genes.name} has {informative.sum()} autosomal genes with usable allele counts, and a plan "
            f"needs {_LEAST_GENES}. Give a genome-wide pilot of F1 samples, or leave `pilot` out."
        )

    sheet = _used_rna(samples)
    totals = bool((phi > 0).any())
    depth = plan.pilot_depth or sheet["reads"].mean() / 1e6
    if not depth > 0:
        raise InputError(
            f"{samples.name} has no `reads`, as the pilot has no total counts. "
            "Give `pilot_depth`, the millions of reads sequenced per sample."
        )
    f1 = sheet[sheet["mother"] != sheet["father"]]
    reads = np.maximum(total, allelic)
    dispersions = {
        "phi": unshrink(phi, total, _residual_df(sheet)) if totals else (np.log(_USUAL_PHI), 0.0),
        "rho": unshrink(rho, allelic, _residual_df(f1)),
    }
    table = pd.DataFrame({"per_million": reads / depth, "allelic_share": allelic / reads})
    for name, (centre, sd) in dispersions.items():
        table[f"log_{name}"], table[f"log_{name}_sd"] = centre, sd
    unit = "sequenced" if plan.pilot_depth else "counted in genes"
    source = (
        f"The pilot has {len(f1)} F1 samples, {depth:.3g} million reads {unit} per sample, and "
        f"{informative.sum():,} of its {len(table):,} expressed autosomal genes have usable allele counts."
    )
    information = _information(rho[informative], allelic[informative], _residual_df(f1))[1]
    rough = bool(np.median(information) < _LEAST_INFORMATION)
    dose = np.maximum(f1["expected"], 1 - f1["expected"]).median()
    copies = round(dose / (1 - dose)) if dose < 1 else 1
    return Population(table.assign(informative=informative), source, totals, copies, rough)


def _one_level(genes: Table, samples: Table, level: str | None) -> tuple[Table, Table]:
    """The rows of one level of `split_by`, whose column stands between `gene` and `chrom`."""
    column = genes.need("gene") + 1
    if column >= genes.need("chrom"):
        if level is not None:
            raise InputError(f"`level` is `{level}`, but the pilot was run without `split_by`. Remove `level`.")
        return genes, samples
    name, levels = genes.header[column], list(dict.fromkeys(genes.text(column)))
    level = levels[0] if level is None and len(levels) == 1 else level
    if level not in levels:
        raise InputError(f"The pilot is split by `{name}`. Set `level` to one of {listed(levels, 12)}.")
    return genes.take(genes.text(column) == level), samples.take(samples.text(samples.need(name)) == level)


def _used_rna(samples: Table) -> pd.DataFrame:
    columns = {name: samples.text(samples.need(name)) for name in ("used", "mother", "father")}
    expected = samples.find("autosome_expected")  # strain B's share, which shows the maternal dose
    sheet = pd.DataFrame(columns).assign(
        reads=samples.numbers(samples.need("reads")),
        expected=0.5 if expected is None else samples.numbers(expected, high=1),
    )
    sums = pd.Series(samples.labels("added_to"))
    sums = sums.mask(sums == "", sums.index.astype(str) + " alone")
    sheet["reads"] = sheet.groupby(sums)["reads"].transform("sum").where(sheet["reads"].notna())
    return sheet[(sheet["used"].str.lower() == "true") & (samples.labels("assay") != "dna") & ~sums.duplicated()]


def _residual_df(sheet: pd.DataFrame) -> int:
    return len(sheet) - len(sheet[["mother", "father"]].drop_duplicates())
