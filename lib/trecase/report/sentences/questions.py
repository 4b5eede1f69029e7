"""What a design can test, and what it cannot: rows of `trecase.describe`."""

from collections.abc import Iterator

from trecase.experiment import Experiment
from trecase.likelihood.model import Model
from trecase.records import FitRecord
from trecase.samples.study import Study

Sentences = Iterator[tuple[str, str, str]]  # each a topic, a subject and the text
_QUESTIONS = {
    "parent": "whether the maternal and the paternal allele differ (imprinting)",
    "strain": "whether the strains differ",
    "consistency": "whether the inbreds differ as an F1's alleles do (cis against trans)",
    "dominance": "whether F1 totals depart from the inbreds' mean",
    "sex": "whether the sexes differ",
}
_TERMS = {"strain_total": "the strain effect on totals", "direction": "the cross direction", "intercept": ""}


def has_sexes(experiment: Experiment) -> bool:
    """Whether anything shows that the organism has them, so that a plant's report need not speak of them."""
    return bool((experiment.samples["sex"] != "").any() or (experiment.kind == "x").any() or experiment.xist.any())


def tests(study: Study, models: list[Model], fit: FitRecord | None) -> Sentences:
    layout, questions = study.layout, dict(_QUESTIONS)
    possible = {test for model in models for test in model.nulls}
    possible |= {"consistency"} if {"strain_total", "strain_allelic"} <= possible else set()
    if not layout.alleles.any():
        questions["parent"] = "whether totals differ between the cross directions"
        yield "not tested", "imprinting", "Imprinting and cis effects: there are no allele-specific reads of an F1."
    elif not layout.reciprocal:
        questions["strain"] = "allelic imbalance" + ", and whether the inbreds differ" * ("strain_total" in possible)
        text = "Imprinting: with one cross direction, strain and parent of origin are one effect"
        yield "not tested", "imprinting", f"{text}, which is reported as allelic imbalance."
    elif "parent" not in models[-1].nulls:
        yield "not tested", "imprinting", "Imprinting: no sex has both cross directions."
    elif all(len(set(layout.toward_b[layout.alleles & sex])) < 2 for sex in layout.sexes.values()):
        text = "Each cross is of one sex, so a strain effect that differs by sex looks like imprinting."
        yield "warning", "imprinting", text
    tested = fit.tests if fit else possible.intersection(study.experiment.settings.tests or possible)
    yield from (("tested", "tests", f"`{test}`: {text}.") for test, text in questions.items() if test in tested)
    if not layout.totals.any():
        yield "not tested", "strain", "Dominance, and cis against trans: there are no total counts."
    elif "dominance" not in possible:
        needs = "they need F1 samples and both inbred strains, apart from any covariate"
        yield "not tested", "strain", f"Dominance, and cis against trans: {needs}."
    if len(layout.sexes) == 1 and has_sexes(study.experiment):
        yield "not tested", "tests", "Differences between the sexes: that takes both in the sheet's `sex` column."
    if any(model.full.residual_df == 0 for model in models):
        text = "There are no replicates, so a gene's own noise is unknown and an erratic gene can be called."
        yield "warning", "tests", f"{text} Confirm the calls in other samples."


def confounding(models: list[Model]) -> Sentences:
    for terms in dict.fromkeys(terms for model in models for terms in model.confounded):
        names = [_TERMS.get(term, term) for term in terms if _TERMS.get(term, term)]
        if len(names) > 1 and any(name.startswith("`") for name in names):
            text = f"In the totals, these cannot be told apart, so none is tested there: {', '.join(names)}."
            yield "not tested", "tests", text
        elif "sex" in names and {"strain_total", "direction"} & set(terms) and "dominance" not in terms:
            text = "In the totals, sex cannot be told apart from the cross, so neither is tested there."
            yield "not tested", "tests", text
