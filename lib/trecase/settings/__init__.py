"""Every setting, declared once with its type, default and help text."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator
from pydantic_core import to_jsonable_python

from trecase.columns import TESTS

if TYPE_CHECKING:
    Test = str
else:
    Test = Literal[tuple(TESTS)]


def _one_or_several(names: Any) -> Any:
    if not isinstance(names, list | tuple):
        return names
    distinct = tuple(dict.fromkeys(map(str, names)))
    return distinct if len(distinct) > 1 else next(iter(distinct), None)


def _listed(value: Any) -> Any:
    """Take one value, or values with commas between them, where a list is due."""
    if isinstance(value, str | int | float):
        return [name.strip() for name in str(value).split(",") if name.strip()]
    return [str(name) for name in value] if isinstance(value, list | tuple) else value


Listed = BeforeValidator(_listed)
Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Names = Annotated[tuple[str, ...], Listed]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
# Left to itself, pydantic 2.8 writes a list or mapping in a union with `Path` as if it were one path.
_AsGiven = PlainSerializer(lambda x: to_jsonable_python(x), when_used="json")
_NoneInAnyCase = BeforeValidator(lambda x: "none" if isinstance(x, str) and x.strip().lower() == "none" else x)

Files = Path | tuple[Path, ...]
Counts = Annotated[Files | dict[str, Files] | None, _AsGiven]
MaternalTissue = Annotated[Path | Literal["none"] | tuple[str, ...] | None, _NoneInAnyCase, _AsGiven]
Share = Annotated[float, Field(gt=0, lt=1)]


class InputSettings(BaseModel):
    counts: Counts = Field(
        None,
        description="The count table: a file, a pattern such as `'ase/{sample}.tsv'`, a list of these, "
        "or one for each of `total`, `alleles` or a strain. With `vcf` and `genes`, alignments: `'bam/{sample}.bam'`.",
    )
    samples: Path | None = Field(None, description="The sample sheet: `sample`, `mother`, `father`.")
    genes: Path | None = Field(None, description="Table with `gene` and `chrom`, or a GTF or BED.")
    strains: Names = Field(
        (), description="`[A, B]`. Strain effects are B over A. By default the sheet's strains, sorted."
    )
    columns: dict[str, str] = Field(
        {},
        description="The count table's own column for `gene`, `sample`, `total`, `maternal`, `paternal` or "
        "a strain, such as `{maternal: 'mat_{sample}'}`.",
    )
    alleles: dict[str, str] = Field(
        {},
        description="The strain or parent behind each allele name in the count files, such as "
        "`{genome1: B6, genome2: CAST}`.",
    )
    vcf: Path | None = Field(
        None,
        description="The strains' genotypes, which orient counts made per SNP. Alignments also take a SNP list.",
    )
    vcf_samples: dict[str, str] = Field(
        {},
        description="Each strain's column in the VCF, if named otherwise; `reference` for the genome's own strain.",
    )
    snp_spacing: int = Field(
        500,
        ge=1,
        description="SNPs are summed only if this many transcript bases apart: a fragment's length.",
    )
    transcripts: Path | None = Field(
        None, description="Table with `transcript` and `gene`, or a GTF, for salmon and kallisto."
    )
    strandedness: Annotated[Literal["auto", "unstranded", "forward", "reverse"], Lowered] = Field(
        "auto", description="For alignments and STAR's counts: `auto`, `unstranded`, `forward` or `reverse`."
    )
    bias: Path | None = Field(
        None,
        description="Table with `gene`, `bias` (strain B's share at balance) and optionally `ambiguity`.",
    )
    known_imprinted: Path | None = Field(
        None,
        description="Known imprinted genes: a list, or a table with `gene` and `expressed` (the parent).",
    )
    maternal_tissue: MaternalTissue = Field(
        None,
        description="The mother's tissue around the sample: a table with `gene` and `expression`, a list of its "
        "genes, or `none` if there is none. By default unknown.",
    )


class CountingSettings(BaseModel):
    count_over: Annotated[Literal["exons", "gene_bodies"], Lowered] = Field(
        "exons", description="`gene_bodies` also counts introns: for nuclear RNA and unspliced genes."
    )
    min_mapq: int = Field(10, ge=0, le=255, description="A pair is left out if a mate's mapping quality is lower.")
    min_base_quality: int = Field(20, ge=0, le=93, description="A base of lower quality does not tell the allele.")
    keep_duplicates: bool = Field(False, description="Count pairs that are flagged as duplicates.")
    keep_multimappers: bool = Field(
        False, description="Count a pair with `NH` above 1 at its primary alignment, whatever its mapping quality."
    )
    keep_improper_pairs: bool = Field(
        True, description="Count pairs that the aligner did not flag as proper. A read without a mate always counts."
    )
    keep_wasp_failures: bool = Field(False, description="Count pairs that failed STAR's WASP filter (`vW` above 1).")
    keep_false_snps: bool = Field(
        False, description="Use the SNPs that the inbreds or the gene's other SNPs contradict."
    )
    fasta: Path | None = Field(None, description="The genome that CRAM files were written with. It is never fetched.")
    count_cache: Path | None = Field(
        None, description="The folder that keeps each file's counts. By default in the user's cache folder."
    )


class AnalysisSettings(BaseModel):
    method: Annotated[Literal["moderated", "paper"], Lowered] = Field(
        "moderated", description="`moderated` shares dispersions between genes; `paper` is Zou et al. 2014."
    )
    calibration: Annotated[Literal["permutation", "genomic_control", "none"], Lowered] = Field(
        "permutation", description="For `method: paper`: `permutation`, `genomic_control` or `none`."
    )
    null_statistics: int = Field(
        200_000,
        ge=1_000,
        le=100_000_000,
        description="Permuted statistics to pool for each of `strain` and `parent`, with `method: paper`.",
    )
    parsimonious: bool = Field(False, description="With `method: paper`, one strain effect for totals and alleles.")
    tests: Annotated[tuple[Annotated[Test, Lowered], ...], Listed] = Field(
        (), description="The tests to run. By default, all that the design allows."
    )
    maternal_copies: int = Field(1, ge=1, le=8, description="Maternal copies per paternal one: 2 for endosperm.")
    covariates: Names = Field((), description="Columns of the sheet to adjust total expression for.")
    split_by: Annotated[str | tuple[str, ...] | None, BeforeValidator(_one_or_several)] = Field(
        None,
        description="A column of the sheet, or a list of them. Each combination of their values is a level, and so is "
        "each pair of strains.",
    )
    contrast: Names = Field((), description="Two levels, as the results name them, to test against each other.")
    keep_samples: Names = Field((), description="Samples to use although a check failed, or `all`.")
    min_total: float = Field(50, ge=0, description="A gene's totals are used if some sample has this many reads.")
    min_allelic: float = Field(
        5,
        ge=0,
        description="A gene's allele counts are used if some F1 has this many, or (by default) all together have "
        "four times as many.",
    )
    min_effect: float = Field(
        0.7, gt=0.5, lt=1, description="A `strong` call is shown to lie beyond this share: 0.7 is 70:30."
    )
    near_balance: float = Field(
        0.65,
        gt=0.5,
        lt=1,
        description="`biallelic` and `conserved` genes are shown to lie within this share.",
    )
    fdr: float = Field(0.05, gt=0, lt=1, description="False discovery rate of the calls.")
    seed: int = Field(0, ge=0, description="Seed of the permutations and simulations.")

    @property
    def split_columns(self) -> tuple[str, ...]:
        return (self.split_by,) if isinstance(self.split_by, str) else self.split_by or ()

    @property
    def level_column(self) -> str | None:
        """The column of the results that names the level. Several of `split_by` are joined in one called `level`."""
        return self.split_by if not isinstance(self.split_by, tuple) else "level"

    @model_validator(mode="after")
    def _contrast_is_a_pair(self) -> Self:
        if self.contrast and (len(self.contrast) != 2 or len(set(self.contrast)) != 2):
            raise ValueError("`contrast` takes two different levels, such as `[liver, brain]`")
        return self

    @model_validator(mode="after")
    def _parsimony_needs_paper(self) -> Self:
        if self.parsimonious and self.method != "paper":
            raise ValueError("`parsimonious` is an option of `method: paper`; set that too, or remove it")
        return self


class BiasSettings(BaseModel):
    pg_priors: Annotated[Literal["paper", "code"], Lowered] = Field(
        "paper",
        description="Priors of the Poisson-Gamma models: `paper` as printed by Leon-Novelo et al. 2014, or "
        "`code` as in their scripts, which shrinks estimates hard towards 1/2.",
    )
    binomial_test: Annotated[Literal["exact", "z"], Lowered] = Field(
        "exact", description="The `binomial_` columns: the exact test, or the normal approximation."
    )
    bias_grid: Annotated[tuple[Share, ...], Listed] = Field(
        (0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65),
        min_length=1,
        description="Values of `bias` to try. A call is robust if it holds at all of them.",
    )


class RunSettings(BaseModel):
    threads: int | None = Field(None, ge=1, description="All cores by default. Results never depend on it.")
    scheduler: str | None = Field(None, description="Address of a Dask scheduler to use instead of threads.")
    notebooks: Annotated[tuple[Path, ...], _OneOrMany] = Field(
        (),
        description="Notebooks of your own, run after the built-in ones and added to the report. One with a "
        "built-in notebook's file name replaces it.",
    )


class Settings(RunSettings, BiasSettings, AnalysisSettings, CountingSettings, InputSettings):
    """The keys of a settings file. Validation, notebook parameters and the docs follow from it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
