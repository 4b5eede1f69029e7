"""Allelic imbalance in each cross: the moderated test, beside the published models."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from trecase.columns import IMBALANCE
from trecase.experiment import Flags, Floats
from trecase.frames import first_true
from trecase.likelihood.crosses import allelic_model
from trecase.models import pvalues
from trecase.models.eligibility import NO_FEMALE_X, UNTESTED_KINDS, eligibility
from trecase.models.imbalance.published import published_models
from trecase.models.moderated.averaging import gene_dispersion, moderated_tests
from trecase.models.moderated.genome import learn_genome
from trecase.models.pvalues import adjust
from trecase.models.results import GeneResults
from trecase.samples.study import Study


def imbalance_table(study: Study, *, published: bool = True, no_reads: bool = True) -> pd.DataFrame:
    """A row for every gene and cross. The crosses share each gene's dispersion and its DNA controls."""
    study = study.varied(sizes=("interval",))
    experiment, layout = study.experiment, study.layout
    crosses = {
        name: layout.alleles & (experiment.cross == name) for name in sorted(set(experiment.cross[layout.alleles]))
    }
    bias, source = gene_bias(study)
    obstacles = {
        **{reason: experiment.kind == kind for kind, reason in UNTESTED_KINDS.items()},
        "no_bias_estimate": np.isnan(bias),
        "q_degenerate": np.isinf(study.bias),
    }
    possible = ~np.any(list(obstacles.values()), axis=0)
    fitted = GeneResults(len(bias))
    background = learn_genome(
        study, eligibility(study, pooled=True).alleles & layout.reciprocal, alleles=True
    ).background
    by_effect = {"strain": layout.toward_b, "parent": np.abs(layout.toward_b)}
    effects = {name: "imbalance_ba" if layout.mother_b[x].any() else "imbalance_ab" for name, x in crosses.items()}
    by_cross = {effects[name]: layout.toward_b * samples for name, samples in crosses.items()}
    build = partial(allelic_model, columns=by_cross, tested=list(by_cross))
    for members, rows in study.chromosomes():
        genes = np.flatnonzero(members & possible & (experiment.allelic[:, rows.alleles] > 0).any(axis=1))
        if len(genes):
            rows = rows.only(alleles=True, controls=True)
            posterior = gene_dispersion(study, genes, rows, partial(allelic_model, columns=by_effect))
            posterior = replace(posterior, background=background)
            fitted.absorb(moderated_tests(study, genes, rows, build, posterior))

    tables = []
    for cross, samples in crosses.items():
        usable = samples & np.where((experiment.kind == "x")[:, None], study.x_layout.alleles, True)
        a, b = (np.where(usable, counts, np.nan) for counts in (experiment.a, experiment.b))
        reads_a, reads_b = np.nansum(a, axis=1), np.nansum(b, axis=1)
        reasons = obstacles | {
            NO_FEMALE_X: ~usable.any(axis=1),
            "no_reads": reads_a + reads_b == 0,
            "the fit did not converge": np.isnan(fitted[effects[cross], "stat"] + fitted[effects[cross], "estimate"]),
        }
        status = first_true(reasons, "ok")
        ok = status == "ok"
        effect, low, high, statistic = (
            np.where(ok, fitted[effects[cross], part], np.nan) for part in ("estimate", "low", "high", "stat")
        )
        least_p = np.minimum(2 ** (1 - reads_a - reads_b), 1)  # the chance that all the reads show one allele
        p = np.maximum(pvalues.tails(statistic, np.ones(len(bias))), least_p)
        reach = np.where(least_p > 0.05, 0.0, effect)  # so few reads allow balance
        shares = map(expit, (effect, np.minimum(low, reach), np.maximum(high, reach)))
        expected = _expected(study, samples, bias)
        values = [
            experiment.genes["gene"],
            cross,
            status,
            bias,
            source,
            expected,
            reads_a,
            reads_b,
            *shares,
            p,
            adjust(p),
        ]
        table = pd.DataFrame(dict(zip(IMBALANCE, values, strict=True)))
        if published:
            dna = layout.controls
            counted = replace(experiment, a=np.where(dna, experiment.a, a), b=np.where(dna, experiment.b, b))
            fixed = _expected(study, samples, experiment.genes["bias"].fillna(pd.Series(bias)).to_numpy())
            table = table.join(published_models(counted, samples, dna, np.where(ok, fixed, np.nan)))
        tables.append(table if no_reads else table[status != "no_reads"])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=list(IMBALANCE))


def gene_bias(study: Study) -> tuple[Floats, np.ndarray]:
    """Strain B's share of the reads of equal alleles, and where it comes from. NaN if only other genes have one."""
    experiment, layout = study.experiment, study.layout
    given = experiment.genes["bias"].to_numpy(float)
    dna = layout.controls & ~(layout.male & (experiment.kind == "x")[:, None])
    dose = np.where(layout.father_b, 1 - layout.dose, layout.dose)
    a, b = np.nansum(dna * experiment.a / (1 - dose), axis=1), np.nansum(dna * experiment.b / dose, axis=1)
    source = study.bias_source
    own = study.controlled | ~np.isnan(given)
    if not own.any():
        return expit(study.bias), source
    return np.where(study.controlled, b / np.where(study.controlled, a + b, np.nan), given), np.where(own, source, "")


def _expected(study: Study, samples: Flags, bias: Floats) -> Floats:
    """Strain B's share of this cross's reads without imbalance: the bias, with the parents' doses or the skew."""
    odds = np.zeros(len(bias))
    for genes, layout in study.chromosomes():
        if (samples & layout.alleles).any():
            maternal, paternal = study.log_weights(np.flatnonzero(genes), layout)
            odds[genes] = ((paternal - maternal) * layout.toward_b)[:, samples & layout.alleles].mean(axis=1)
    return np.where(odds == 0, bias, expit(logit(bias) + odds))
