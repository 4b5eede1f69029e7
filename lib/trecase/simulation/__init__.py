"""Studies with a known truth: a genome and a sample sheet go in, an `Experiment` comes out."""

from trecase.simulation.counts import draw_counts, draw_tissues, write_experiment
from trecase.simulation.mixups import split_into_lanes
from trecase.simulation.truth import realistic_genome, sample_sheet, tissue_effects

__all__ = [
    "draw_counts",
    "draw_tissues",
    "realistic_genome",
    "sample_sheet",
    "split_into_lanes",
    "tissue_effects",
    "write_experiment",
]
