"""`method: paper`: Zou et al. 2014. One joint fit per gene and hypothesis, then calibration."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import stdtr

from trecase.experiment import Floats
from trecase.likelihood.counts import Counts
from trecase.likelihood.crosses import Form, cross_model
from trecase.likelihood.model import Model
from trecase.models.artefacts import Artefacts, beyond_trivial, parent_artefacts
from trecase.models.effects import Dispersions, measure
from trecase.models.eligibility import Eligibility, eligibility
from trecase.models.moderated.averaging import control_dispersion
from trecase.models.moderated.genome import Genome, learn_genome
from trecase.models.paper.calibration import Group, calibrate
from trecase.models.paper.ratios import likelihood_ratios
from trecase.models.results import Columns, GeneResults, stacked
from trecase.records import FitRecord
from trecase.samples.study import Study
from trecase.settings import Settings
from trecase.workers import Workers, chunks


class Paper:
    tests_escapees = True

    def eligible(self, study: Study) -> Eligibility:
        return eligibility(study, pooled=False)

    def fit(self, study: Study, usable: Eligibility) -> tuple[GeneResults, Artefacts, FitRecord]:
        settings, results = study.experiment.settings, GeneResults(len(usable.alleles))
        genome = learn_genome(Study(study.experiment), usable.alleles & study.layout.reciprocal, alleles=True)
        artefacts = parent_artefacts(study, genome)
        for genes, group in groups(study, usable):
            ranges = artefacts.ranges[genes]
            pieces = ((group.counts[rows], group.dna_rho[rows], ranges[rows]) for rows in chunks(len(genes)))
            columns = stacked(Workers(settings).map(partial(_fit, group.model, settings), pieces))
            for test in group.model.nulls:
                columns |= calibrate(group, test, columns[test, "stat"], settings)
                columns[test, "df"] = np.array(group.model.df(test))
            for name, rows in (("phi", group.layout.totals), ("rho", group.layout.alleles)):
                if not rows.any():
                    del columns["model", name]
            results.fill(genes, columns)

        # The published p-value stands. Only the call must also pass the artefacts and the genome's background.
        plain, shared = results["parent", "p"], _beyond_background(genome, results.genes)
        p = beyond_trivial(results, np.maximum(plain, np.nan_to_num(results["parent", "artefact_p"])), artefacts.ranges)
        results["imprinting", "plain_p"], results["imprinting", "p"] = np.maximum([plain, p], shared)
        return results, artefacts, FitRecord(False, False, genome.background.record, calibration=settings.calibration)


def _beyond_background(genome: Genome, size: int) -> Floats:
    """The p-values of the parent effects, given the noise that replicates share; 0 where that is not known."""
    p = np.zeros(size)
    if genome.posterior and genome.estimates:
        t = (genome.estimates.effect - genome.background.centre) / genome.estimates.se
        p[genome.genes] = 2 * stdtr(genome.posterior.df, -np.abs(t) / np.sqrt(genome.posterior.inflation))
    return np.nan_to_num(p)


def groups(study: Study, usable: Eligibility) -> Iterator[tuple[np.ndarray, Group]]:
    """The genes of each model: autosome or chrX, by the kinds of count that they have."""
    settings, tested = study.experiment.settings, np.sum(usable.totals | usable.alleles)
    order = np.argsort(study.experiment.samples["sample"].to_numpy(str))
    for members, chromosome in study.chromosomes():
        for totals, alleles in ((True, True), (True, False), (False, True)):
            genes = np.flatnonzero(members & (usable.totals == totals) & (usable.alleles == alleles))
            form = Form(True, "shared" if alleles else "direction", settings.parsimonious, log_size=study.log_sizes)
            for subset, layout in study.by_controls(
                genes, chromosome.only(totals=totals, alleles=alleles, controls=alleles)
            ):
                chosen = genes[subset]
                rho = (
                    control_dispersion(study, chosen, layout).typical if layout.controls.any() else np.ones(len(chosen))
                )
                model, counts = (
                    cross_model(layout, form, settings.tests),
                    Counts(*study.observations(chosen, layout)),
                )
                yield chosen, Group(layout, form, model, counts, rho, len(chosen) / tested, order)


def _fit(model: Model, settings: Settings, piece: tuple[Counts, Floats, Floats]) -> Columns:
    counts, dna_rho, artefacts = piece
    columns = likelihood_ratios(model, counts, dna_rho, model.nulls)
    dispersions = np.column_stack([columns["model", "phi"], columns["model", "rho"], dna_rho])[:, None]
    # Maximum likelihood understates a variance by the share of the rows that the coefficients use up.
    # The allele counts, being the fewer, set the allowance.
    design = model.full
    rows = len(design.allelic) or len(design.maternal)
    spare = max(rows - (np.linalg.matrix_rank(design.allelic) if len(design.allelic) else design.size), 1)
    noise = Dispersions(dispersions, np.full(len(counts), float(spare)), np.full(len(counts), rows / spare))
    return columns | measure(model, counts, noise, artefacts, settings, Study.sizes)
