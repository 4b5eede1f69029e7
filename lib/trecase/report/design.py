"""A study's design, corrections and warnings in plain words, from the records of the stages."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from trecase.experiment import Experiment
from trecase.likelihood.crosses import Form, cross_model
from trecase.records import Applied
from trecase.report.sentences import corrections, questions, sheet
from trecase.report.sentences.questions import Sentences
from trecase.samples.checks import Checked, check_samples
from trecase.samples.estimates import estimate_samples
from trecase.samples.study import Study
from trecase.text import listed

_MOST_VARIANTS = 3


def describe(
    experiment: Experiment,
    checked: pd.DataFrame | Checked | None = None,
    applied: Mapping[str, Applied] | None = None,
) -> pd.DataFrame:
    """What the design tests, what it cannot, and what was corrected: a row per level and sentence.

    No gene is fitted. With the records that `call_genes` has `applied`, the table also says what the fit found.
    `topic` is `design`, `tested`, `not tested`, `adjusted` or `warning`. `subject` is `samples`, `x`, `strain`,
    `imprinting` or `bias`; `tests` for what bears on every test; or `shift` for a large shift of the whole genome.
    """
    stage = check_samples(experiment) if checked is None else Checked.of(experiment, checked)
    estimates, tables = estimate_samples(stage), {}
    for level, study in estimates.levels.items():
        rows = [
            *_account(study, (applied or estimates.applied)[level]),
            *sheet.sums(stage, study),
            *sheet.chromosomes(stage),
        ]
        tables[level] = pd.DataFrame(rows, columns=["topic", "subject", "text"])[["topic", "text", "subject"]]
    return experiment.by_level(tables)


def across_levels(described: pd.DataFrame, split_by: str | None, subjects: Collection[str] = ()) -> pd.DataFrame:
    """`topic` and `text`, on these subjects or on all. A text names its levels unless it holds for all.

    Of many that differ only in their numbers, one stands for the rest. No warning is left out.
    """
    rows, everywhere = [], described[split_by].nunique() if split_by else 1
    described = described[described["subject"].isin(subjects)] if subjects else described
    if split_by is None:
        return described[["topic", "text"]]
    patterns = described["text"].map(lambda text: re.sub(r"\d[\d.,]*", "", text))
    for (topic, _), alike in described.groupby([described["topic"], patterns], sort=False):
        variants = alike.groupby("text", sort=False)[split_by].agg(list)
        if len(variants) > _MOST_VARIANTS and topic != "warning":
            text, names = next(iter(variants.items()))
            rest = f"Likewise, with their own figures, in {alike[split_by].nunique() - len(names)} more levels."
            rows.append((topic, f"{listed(names)}: {text} {rest}"))
            continue
        every = "In each level: " if topic == "design" else ""  # its numbers are not the whole study's
        for text, names in variants.items():
            rows.append((topic, every + text if len(names) == everywhere else f"{listed(names, 20)}: {text}"))
    return pd.DataFrame(rows, columns=["topic", "text"])


def warnings(described: pd.DataFrame, split_by: str | None, *subjects: str) -> list[str]:
    """The warnings of `describe` on these subjects, or on all."""
    said = across_levels(described, split_by, subjects)
    return list(said["text"][said["topic"] == "warning"])


def _account(study: Study, applied: Applied) -> Sentences:
    layout, record = study.layout, applied.samples
    if not (layout.totals | layout.alleles).any():
        yield "not tested", "samples", "There is no usable RNA sample, so nothing was tested."
        return
    parts = [layout.only(totals=True), layout.only(alleles=True)]
    models = [cross_model(x, Form(by_sex=not study.sexes_pooled)) for x in parts if (x.totals | x.alleles).any()]
    yield from corrections.strain_shift(study, record)
    yield from corrections.parent_shift(study, record)
    yield from sheet.design(study, record)
    yield from sheet.poor_libraries(record)
    yield from questions.tests(study, models, applied.fit)
    yield from questions.confounding(models)
    yield from corrections.scaling(study, record)
    yield from corrections.bias(study, record)
    yield from corrections.maternal_tissue(study, applied)
    yield from corrections.skew(study, record)
    if applied.fit and applied.fit.tests:
        yield from corrections.shared_noise(study, applied.fit)
    yield from corrections.odd_litters(applied.calls)
