"""Mock reciprocal crosses, made by splitting one cross direction. Any imprinting found in them is false."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice
from math import comb

import numpy as np
import pandas as pd

from trecase.models.fits import METHODS, fit_level
from trecase.models.imprinting import UNCONFIRMED, call_imprinting
from trecase.samples.noise import Noise
from trecase.samples.study import Study, study_of

COLUMNS = ["cross", "relabelled", "gene", "parent_p", "imprinting"]


def mock_crosses(study: Study, most: int) -> pd.DataFrame:
    """Test the autosomal allele counts of up to `most` splits of each cross, with the study's own method.

    Half the samples are relabelled as the other cross and keep their A and B counts, so that true imprinting
    turns into a strain effect. Returns a row per split and tested gene.
    """
    experiment, tables = study.experiment, []
    usable = METHODS[experiment.settings.method].eligible(study)
    tested = usable.alleles & ~usable.one_sided & (experiment.kind == "autosome")
    rng = np.random.default_rng(experiment.settings.seed)
    for cross in sorted(set(experiment.cross[study.layout.alleles])):
        samples = np.flatnonzero(study.layout.alleles & (experiment.cross == cross))
        samples = samples[np.argsort(experiment.samples["sample"].to_numpy(str)[samples])]
        part = experiment.select(genes=tested, samples=samples)
        noise = Noise(*(values[samples] for values in study.allelic_noise))
        factors = pd.get_dummies(part.samples[["sex", *experiment.settings.covariates]]).to_numpy(float)
        part = part.with_settings(maternal_copies=1, tests=["parent"], covariates=(), null_statistics=20_000)
        sheet, genes = (
            part.samples.assign(sex=""),
            part.genes.assign(maternal_tissue=np.nan, in_maternal_tissue=False, bias=np.nan),
        )
        for half in _most_balanced(list(islice(_halves(len(sheet), rng), 1_000)), factors)[:most]:
            swapped = np.isin(np.arange(len(sheet)), half)
            parents = {
                "mother": sheet["mother"].mask(swapped, sheet["father"]),
                "father": sheet["father"].mask(swapped, sheet["mother"]),
            }
            mock = replace(part, genes=genes, samples=sheet.assign(**parents), total=np.full_like(part.total, np.nan))
            fitted = fit_level(replace(study_of(mock), known_noise=noise, sizes=()))
            calls, p = call_imprinting(fitted.results, fitted.artefacts).call, fitted.results["parent", "p"]
            values = cross, ", ".join(sheet["sample"][swapped]), genes["gene"], p, calls
            table = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))[~np.isnan(p)]
            tables.append(table.replace({"imprinting": {UNCONFIRMED: "maternal"}}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _most_balanced(halves: list[tuple[int, ...]], factors: np.ndarray) -> list[tuple[int, ...]]:
    """The halves that divide each sex and covariate value most evenly, as a real design does."""
    gaps = [np.abs(2 * factors[list(half)].sum(axis=0) - factors.sum(axis=0)).sum() for half in halves]
    least = min(gaps, default=0)
    return [half for half, gap in zip(halves, gaps, strict=True) if gap == least]


def _halves(size: int, rng: np.random.Generator) -> Iterator[tuple[int, ...]]:
    """Different halves in random order. Of a half and its complement, only one."""
    pool = range(1 - size % 2, size)
    if comb(len(pool), size // 2) <= 1_000:
        halves = list(combinations(pool, size // 2)) if size > 1 else []
        yield from (halves[k] for k in rng.permutation(len(halves)))
    else:
        while True:
            yield tuple(rng.choice(pool, size // 2, replace=False))
