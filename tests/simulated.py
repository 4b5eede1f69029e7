"""Small simulated studies, and ways to read their results."""

import numpy as np

from trecase.simulation import draw_counts, realistic_genome, sample_sheet


def study(genes=2000, design=(3, 3), *, plant=None, sheet=None, x=0, seed=0, settings=None, **layout):
    """The genome and the experiment. `plant` and `sheet` set columns of the truth, as `DataFrame.assign` does."""
    genome = realistic_genome(genes, x=x, seed=seed).assign(**plant or {})
    samples = sample_sheet(*design, **layout, seed=seed).assign(**sheet or {})
    return genome, draw_counts(genome, samples, seed=seed, **settings or {})


def every(step, value, otherwise=0.0):
    """For `plant`: this value in every `step`-th gene."""
    return lambda genome: np.where(np.arange(len(genome)) % step == step - 1, value, otherwise)


def imprinted(genes):
    return genes["imprinting"].isin(["maternal", "paternal"])


def below(p, level=0.05):
    return (p.dropna() < level).mean()
