"""What each stage applied to one level of a study. The report's sentences are written from these records."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

BiasSource = Literal["dna", "table", "inbreds", "genome", "none"]
TissueSetting = Literal["unset", "none", "list", "profile"]
Unconfirmed = Literal["maternal_rna", "endosperm", "listed", "within_tissue", "no_chromosome"]
#: What else could explain a maternal gene, and what would settle it.
UNCONFIRMED_NOTES: dict[Unconfirmed, str] = {
    "maternal_rna": "the samples hold maternal tissue or RNA: give its genes or expression as `maternal_tissue`",
    "endosperm": "maternal tissue (seed coat, pericarp) may express it: set `maternal_tissue` to its genes, or `none`",
    "listed": "maternal tissue expresses it: purer samples would settle it",
    "within_tissue": "maternal tissue could explain an effect of this size: purer samples would settle it",
    "no_chromosome": "it could be inherited only from the mother, as in an organelle: give its chromosome in `genes`",
}
#: Notes that the report counts, by the effect that they cast doubt on.
ESCAPE_NOTES = {x: f"escape from X inactivation could explain the {x} effect" for x in ("parent", "strain")}
ONE_CROSS_NOTE = "only one cross shows the parent effect, as an odd litter or batch can cause"
#: A note that holds for a whole design, which the report says once.
ONE_DIRECTION_NOTE = "one cross direction: the strain effect is allelic imbalance of any cause"


@dataclass(frozen=True)
class PoorLibrary:
    sample: str
    counts: Literal["alleles", "totals"]
    noise: float  # its variance over the typical replicate's


@dataclass(frozen=True)
class SampleRecord:
    """What `estimate_samples` found, and what the fit is therefore corrected for.

    Attributes:
        library_sizes: where they come from; None without totals.
        covariates: how each is coded.
        bias_sources: the number of genes whose mapping bias comes from each source.
        misassigned: the genes in which an inbred loses enough reads to the other strain to mimic a cis effect.
        centred: the genome-wide shift of the allelic ratios is removed.
        share_b, maternal_share: of the typical gene, whether or not that is removed; None with too few genes.
            The first is beyond the parents' doses, and the second needs both cross directions.
        panel: the genes are few and mostly imprinted, so that only the others show the centre and the background.
        weighted: the poor libraries get less weight.
        skew_corrected, skew_unknown, fully_skewed: the females whose chrX alleles are used, cannot be for lack of an
            estimate of skew, and are used for escape alone.
    """

    library_sizes: Literal["sheet", "median_of_ratios", "total_reads"] | None
    gc: bool
    covariates: dict[str, Literal["quantity", "categories"]]
    bias_sources: dict[BiasSource, int]
    misassigned: int
    centred: bool
    share_b: float | None
    maternal_share: float | None
    panel: bool
    poor_libraries: tuple[PoorLibrary, ...]
    weighted: bool
    skew_corrected: int
    skew_unknown: int
    fully_skewed: int


@dataclass(frozen=True)
class BackgroundRecord:
    """How the two crosses differ in genes without a parent effect.

    Attributes:
        genes: the number from which that was learnt.
        inflation: the factor by which noise that replicates share raises the median gene's variance.
        tissue_odds: the maternal reads that tissue adds to the median gene, per maternal read; 0 if none is shown.
        trace_odds: the same of tissue that is likely, but too little to be shown.
    """

    genes: int
    inflation: float
    tissue_odds: float
    trace_odds: float = 0.0


@dataclass(frozen=True)
class FitRecord:
    """What `fit_genes` did.

    Attributes:
        tests: those that some gene has a p-value of.
        counts: `totals` and `alleles`, each if it was fitted in some gene.
        pooled_filter: a gene's allele counts may suffice in all, whatever they or its total are in any one sample.
        calibration: that of the maximum-likelihood statistics; None where the dispersions are moderated instead.
        unreplicated: with one sample per cross, the genome's distribution of effects tells which are clear.
        sexes_pooled: the main tests take the sexes together.
        shared_noise_in_tests: every test allows for the backgrounds. Otherwise only the imprinting call does.
        allelic, total: the background of each kind of count. It takes both cross directions and 50 genes.
    """

    sexes_pooled: bool
    shared_noise_in_tests: bool
    allelic: BackgroundRecord | None
    total: BackgroundRecord | None = None
    tests: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    pooled_filter: bool = False
    calibration: str | None = None
    unreplicated: bool = False


@dataclass(frozen=True)
class CallRecord:
    """What `call_genes` did.

    Attributes:
        imprinting, regulation: whether any gene could be tested for it.
        maternal_tissue: what the settings say of it.
        maternal_rna: the genome shows maternal tissue, or an excess of maternal reads such as an egg's RNA gives.
        unconfirmed: the `maternal_unconfirmed` genes by reason. A gene can have several.
        odd_litters: shared noise has heavy tails, so a call needs both crosses to lean to the same parent.
        one_cross: the genes with a significant parent effect that have no call for that reason.
    """

    imprinting: bool
    regulation: bool
    maternal_tissue: TissueSetting
    maternal_rna: bool
    unconfirmed: dict[Unconfirmed, int] = field(default_factory=dict)
    odd_litters: bool = False
    one_cross: int = 0


@dataclass(frozen=True)
class Applied:
    """The records of one level, as far as the stages have run."""

    samples: SampleRecord
    fit: FitRecord | None = None
    calls: CallRecord | None = None


@dataclass(frozen=True, eq=False)
class Calls:
    """The calls, with each level's records of all the stages in `applied`.

    Attributes:
        table: a row per gene and level, as `genes.tsv`.
        levels: a row per gene, as `levels.tsv`; None with fewer than two levels.
    """

    table: pd.DataFrame
    applied: dict[str, Applied]
    levels: pd.DataFrame | None = None


@dataclass(frozen=True)
class CountingRules:
    """The settings of the same names, which decide the pairs and bases that count."""

    min_mapq: int
    min_base_quality: int
    keep_duplicates: bool
    keep_multimappers: bool
    keep_improper_pairs: bool
    keep_wasp_failures: bool


@dataclass(frozen=True)
class CountingRecord:
    """How alignments were counted.

    Attributes:
        strandedness: the number of RNA files that were counted in each way.
        wasp: some pair was left out by STAR's WASP filter.
        snps: those that had reads and were used.
        false_snps: those that had reads and were left out, by reason.
    """

    rules: CountingRules
    over: Literal["exons", "gene_bodies"]
    strandedness: dict[str, int]
    wasp: bool
    snps: int
    false_snps: dict[str, int]


@dataclass(frozen=True, eq=False)
class Counting:
    """What counting alignments found, besides the genes' counts.

    Attributes:
        files: a row per file, with `sample`, `file`, `strandedness`, `forward_share` and its pairs by fate.
        snps: a row per SNP, gene and sample with reads: `chrom`, `position`, `sample`, `gene`, `a`, `b` and `problem`.
    """

    record: CountingRecord
    files: pd.DataFrame
    snps: pd.DataFrame
