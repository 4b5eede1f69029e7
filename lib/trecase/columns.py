"""Every test, effect and column of results, declared once with its meaning.

The tables take their order from here, and the workbook's key and docs/results.md their words.
"""

from typing import NamedTuple


class Test(NamedTuple):
    null: str
    on_alleles: bool = True  # it rests on the allelic ratio wherever a gene has one
    between_sexes: bool = False


class Effect(NamedTuple):
    meaning: str
    on_alleles: bool = True
    interval: bool = False
    sex: str = ""
    otherwise: str = ""  # the effect that stands in for it in a gene without allele counts


TESTS = {
    "strain": Test("no strain effect, on alleles or on totals"),
    "parent": Test("no parent effect; in a `trec` gene, equal totals in the two crosses"),
    "dominance": Test("F1 totals are the inbreds' mean; on chrX, in females", on_alleles=False),
    "dominance_male": Test("the same in males, on chrX", on_alleles=False),
    "consistency": Test("the inbreds differ as an F1's alleles do (no trans effect)"),
    "strain_allelic": Test("no strain effect on alleles (no cis effect)"),
    "strain_total": Test("no strain effect on totals", on_alleles=False),
    "sex_strain": Test("the sexes have the same strain effect", between_sexes=True),
    "sex_parent": Test("the sexes have the same parent effect", between_sexes=True),
    "sex_dominance": Test("the sexes have the same dominance", between_sexes=True),
    "sex": Test("no difference at all between the sexes", between_sexes=True),
}
MAIN_EFFECTS = ("strain", "parent")
EFFECTS = {
    "strain": Effect(
        "strain B over A: between an F1's alleles, or between the inbreds' totals in a `trec` gene",
        interval=True,
        otherwise="strain_total",
    ),
    "parent": Effect("paternal over maternal allele, per copy", interval=True),
    "strain_total": Effect("strain B over A, on totals", on_alleles=False, interval=True),
    "dominance": Effect("F1 over the inbreds' mean", on_alleles=False),
    "direction": Effect("totals of A x B over B x A (mother first), in a `trec` gene", on_alleles=False),
    "strain_female": Effect("strain B over A, in females", sex="female", otherwise="strain_total_female"),
    "strain_male": Effect("strain B over A, in males", sex="male", otherwise="strain_total_male"),
    "parent_female": Effect("paternal over maternal allele, in females", sex="female"),
    "parent_male": Effect("paternal over maternal allele, in males", sex="male"),
}
#: Effects that are fitted, and reported only in another's place.
STAND_INS = {f"strain_total_{sex}": Effect("", on_alleles=False, sex=sex) for sex in ("female", "male")}

_INTERVAL = "The ends of its 95% interval."
CALLS = {
    **dict.fromkeys(["gene", "chrom"], "As given."),
    "model": "`trecase` (totals and alleles), `trec` (totals only) or `alleles`.",
    "status": "`ok`, or why the gene was not tested.",
    "imprinting": "`maternal` or `paternal`: the more expressed allele of an imprinted gene. `maternal_unconfirmed`: "
    "maternal in the counts, but something else could explain it, and `note` says what. `biallelic`: each allele gives "
    "at least 15% per copy in both crosses, and the effect is shown to be within `near_balance`. Otherwise "
    "`undetermined`, or empty if not tested.",
    "imprinting_strength": "Of a call. `complete`: the 95% interval lies beyond 90:10. `strong`: beyond `min_effect`. "
    "Otherwise `partial`.",
    "imprinting_shared": "With `split_by`, the level's call when the other levels lend their evidence. It keeps every "
    "call of `imprinting`.",
    "regulation": "With inbreds: `cis`, `trans`, `cis+trans`, `compensatory`, `conserved` or `undetermined`.",
    "x_inactivation": "`escapes`, `inactivated` or `undetermined`, where some females are strongly skewed.",
    "note": "What else could explain an effect, and what would settle it.",
}
#: The columns that each effect has after its name, and those that `strain` and `parent` have as well.
EFFECT_PARTS = {
    "log2fc": "The log2 ratio of {}.",
    "log2fc_se": "Its standard error.",
    **dict.fromkeys(["log2fc_low", "log2fc_high"], _INTERVAL),
}
MAIN_EFFECT_PARTS = {
    "log2fc_df": "The degrees of freedom of its standard error.",
    "min_effect_p": "The p-value against an effect of at most `min_effect`.",
    "min_effect_fdr": "Its false discovery rate.",
}
IMPRINTING = {
    "maternal_share_ab": "The maternal share of the reads, uncorrected, in the cross whose mother is strain A.",
    "maternal_share_ba": "The same in the cross whose mother is strain B.",
    "crosses_agree": "Whether both crosses lean to the same parent, once dose, skew and bias are allowed for.",
    "imprinting_p": "The p-value behind the call, against effects of up to 51:49. It is 1 if something else could make "
    "the gene wholly maternal, or if one odd litter could explain it.",
    "imprinting_fdr": "The false discovery rate of the call, which is never below `parent_fdr`.",
}
#: The columns that each test has after its name.
TEST_PARTS = {
    "stat": "The chi-square statistic against the null: {}. With `method: paper`, it is before calibration.",
    "df": "Its degrees of freedom.",
    "p": "The p-value against the null: {}.",
    "fdr": "The false discovery rate against the null: {}.",
    "permutations": "With `method: paper`, the permutations behind the calibration; 0 if nulls were simulated.",
    "empirical_p": "With `method: paper`, the p-value among the permuted statistics.",
    "lambda": "With `method: paper`, the factor by which the statistic is divided.",
}
OTHERS = {
    **dict.fromkeys(["escape_p", "escape_fdr"], "The test behind `x_inactivation`."),
    "loglik": "The log-likelihood of the full model, constants included.",
    "phi": "The dispersion of totals.",
    "rho": "The dispersion of allele counts.",
    "mean_total": "Reads per sample.",
    "mean_allelic": "Allele-specific reads per F1 sample.",
    **{
        f"{effect}_between_{part}": f"The test of whether the {effect} effect differs between levels."
        for effect in MAIN_EFFECTS
        for part in ("p", "fdr")
    },
    **dict.fromkeys(["symbol", "start", "end"], "As in the gene table."),
}
SHEET = dict.fromkeys(["sample", "mother", "father", "sex", "assay"], "As in the sample sheet.")
#: The verdicts of the sample checks, and the figures behind them.
CHECKS = {
    "used": "Whether the sample is analysed.",
    "problem": "Why it is not, what it was added to, or what the data cannot settle.",
    "added_to": "The sum that the row is part of, named after its first row.",
    "reads": "The sum of its totals.",
    "allelic_reads": "The sum of its allele-specific reads.",
    **dict.fromkeys(
        ["autosome_share", "x_share", "mito_share"],
        "Strain B's share in the median gene, or else in the pooled reads, without Xist. `mito` includes chloroplasts.",
    ),
    **dict.fromkeys(
        ["autosome_expected", "x_expected", "mito_expected"], "The share that the label predicts; none for two X."
    ),
    **dict.fromkeys(["genes_only_a", "genes_only_b"], "The share of autosomal genes with 90% or more of that strain."),
    "expression_position": "Its place between inbred A (0) and inbred B (1), from totals.",
    **dict.fromkeys(["y_level", "xist_level"], "Expression of chrY, or Xist, relative to the samples that have it."),
    "imprints_agree": "The genes imprinted in the other F1s that favour the same parent here.",
    "imprints_oppose": "Those that favour the other parent.",
    "imprint_strength": "Its bias at strongly imprinted genes over that of the other F1s: 1 alike, -1 reversed.",
    "noise_ratio": "Its squared difference from the most similar row, over the sampling of reads: 0 a copy, 1 a lane.",
}
#: What is estimated for each sample.
SAMPLES = {
    "tau": "An F1 female's share of cells whose maternal X is active.",
    **dict.fromkeys(["tau_low", "tau_high"], _INTERVAL),
    "tau_genes": "The genes behind it.",
    "centre": "Strain B's share per copy in the sample's typical gene, from which effects are measured.",
    "maternal_tissue": "The share of reads from maternal tissue.",
    "size_factor": "The library size relative to the average sample.",
    "allelic_noise": "The variance of its allele counts over the typical replicate's. From 2, it is a poor library.",
    "total_noise": "The same for its totals.",
}
LEVELS = {
    **dict.fromkeys(["gene", "symbol", "chrom"], "As given."),
    "pattern": "Its imprinting over the levels in which it was tested, by `imprinting_shared`. `everywhere`: from one "
    "parent in each. `some_levels`: shown to be weaker in a level without a call. `switches`: maternal in one level "
    "and paternal in another. `somewhere`: imprinted, but none of these is shown. Otherwise `maternal_unconfirmed` "
    "(in some level), `biallelic` (in each) or `undetermined`.",
    "imprinted_anywhere": "Whether it has a call in some level, and `anywhere_fdr` is within `fdr`.",
    "anywhere_fdr": "The false discovery rate, among genes, against imprinting in no level.",
    "levels_tested": "The number of levels in which imprinting was tested.",
    **dict.fromkeys(
        ["levels_maternal", "levels_paternal", "levels_maternal_unconfirmed", "levels_biallelic"],
        "The number of levels with that call.",
    ),
    **dict.fromkeys(["maternal_in", "paternal_in"], "The names of the levels with that call."),
    **{
        f"{effect}_{test}_{part}": f"The test of whether the {effect} effect differs between {levels}."
        for test, levels in (("between", "levels"), ("contrast", "the two levels of `contrast`"))
        for effect in ("parent", "strain")
        for part in ("p", "fdr")
    },
}
IMBALANCE = {
    "gene": "The gene, as given.",
    "cross": "The cross, mother first.",
    "status": "`ok`; `no_reads`; `no_bias_estimate` (other genes have one and this one has none); `q_degenerate` "
    "(a bias of 0 or 1); or another reason.",
    "bias": "Strain B's share of the reads when both alleles are equal, by which `theta` is corrected.",
    "bias_source": "Where that comes from. In order of precedence: `dna`, `table`, `inbreds` (the genome's bias and "
    "the gene's misassigned reads), `genome` or `none`.",
    "expected": "Strain B's share without imbalance: the bias, combined with the parents' doses or the skew.",
    **dict.fromkeys(["reads_a", "reads_b"], "That strain's reads, summed over the cross."),
    "theta": "Strain B's share after correction, so that 0.5 is balance.",
    **dict.fromkeys(["low", "high"], _INTERVAL),
    "p": "The p-value against balance.",
    "fdr": "Its false discovery rate.",
}
PUBLISHED = {
    "published_status": "For the published models: `ok`, `no_reads`, `not_tested` or `q_degenerate`.",
    "published_flags": "For the published models: `one_allele`, `no_dna_reads`.",
}
#: The columns of `IMBALANCE` that each published model repeats under its prefix.
MODEL_PARTS = ("theta", "low", "high", "p", "fdr")
#: The columns of the lesser tables that are not in `GENES` or `IMBALANCE`.
LESSER = {
    "topic": "`design`, `tested`, `not tested`, `adjusted` or `warning`.",
    "text": "A sentence on the design.",
    "subject": "What it bears on: `samples`, `x`, `strain`, `imprinting`, `bias`, all `tests`, or a genome's `shift`.",
    "relabelled": "The samples that a mock cross takes as the other direction.",
    **dict.fromkeys(["table_bias", "ambiguity"], "As in the `bias` table."),
    "dna_bias": "Strain B's share of the DNA reads.",
    **dict.fromkeys(["error_a", "error_b"], "The share of that inbred's reads that are given to the other strain."),
    "misassigned": "Whether either exceeds 5%.",
    "higher": "The strain with more reads.",
    "favoured_by_error": "Whether it gets over 5% of the other inbred's reads.",
    **dict.fromkeys(["bias_from", "bias_to"], "The range of true bias over which the call of imbalance holds."),
    "robust": "Whether that covers `bias_grid`.",
    **dict.fromkeys(["pg_b_up_to", "pg_a_down_to", "pg_robust"], "The same for the Poisson-Gamma model."),
}
#: The columns that the workbook has besides those of `genes.tsv`.
SUPPLEMENT = {
    **{f"strain_{x}": f"The level's strain {x.upper()}." for x in "ab"},
    "known": "How `known_imprinted` lists the gene.",
    **{
        f"{parent}_reads_{cross}": f"The {parent} allele's reads, summed over the samples of {words}."
        for cross, words in (("ab", "A x B"), ("ba", "B x A"))
        for parent in ("maternal", "paternal")
    },
    "maternal_share": "The model's maternal share per copy, free of strain effects and bias.",
    **dict.fromkeys(["maternal_share_low", "maternal_share_high"], _INTERVAL),
    "higher_strain": "Where `strain_fdr` is within `fdr`: by the F1's alleles, unless only the totals differ.",
}
#: The columns of the workbook's genes, after the gene and the level. Each test follows its own effect.
MAIN = (
    *("symbol", "chrom", "start", "end", "strain_a", "strain_b", "status", "model", "known"),
    *("imprinting", "imprinting_strength", "imprinting_shared"),
    *(
        x
        for cross in ("ab", "ba")
        for x in (f"maternal_reads_{cross}", f"paternal_reads_{cross}", f"maternal_share_{cross}")
    ),
    *("crosses_agree", "maternal_share", "maternal_share_low", "maternal_share_high"),
    *(f"parent_{part}" for part in (*EFFECT_PARTS, "p")),
    *("imprinting_fdr", "parent_between_fdr", "parent_female_log2fc", "parent_male_log2fc", "sex_parent_fdr"),
    *(f"strain_{part}" for part in (*EFFECT_PARTS, "allelic_fdr")),
    *(f"strain_total_{part}" for part in (*EFFECT_PARTS, "fdr")),
    *("higher_strain", "strain_p", "strain_fdr", "strain_between_fdr"),
    *("strain_female_log2fc", "strain_male_log2fc", "sex_strain_fdr", "regulation", "consistency_fdr"),
    *("dominance_log2fc", "dominance_fdr", "x_inactivation", "escape_fdr", "mean_total", "mean_allelic", "note"),
)


def _genes() -> dict[str, str]:
    columns = dict(CALLS)
    for name, effect in EFFECTS.items():
        parts = EFFECT_PARTS | (MAIN_EFFECT_PARTS if name in MAIN_EFFECTS else {})
        columns |= {f"{name}_{part}": meaning.format(effect.meaning) for part, meaning in parts.items()}
    columns |= IMPRINTING
    for name, test in TESTS.items():
        columns |= {f"{name}_{part}": meaning.format(test.null) for part, meaning in TEST_PARTS.items()}
    return columns | OTHERS


#: Every column that `genes.tsv` can have, in order.
GENES = _genes()
