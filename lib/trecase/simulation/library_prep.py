"""Library preparation and sequencing, as a source of counts that break the model's assumptions.

It stands in for the Flux Simulator (Griebel et al. 2012), and works on counts, not on sequences. Long
transcripts give more fragments, PCR copies each fragment a random number of times, and each library
loses GC-rich and GC-poor genes to its own degree.
"""

from dataclasses import replace

import numpy as np

from trecase.experiment import Experiment

_MEDIAN_LENGTH, _LOG_LENGTH_SD = 2_000, 0.8
_FRAGMENT_LENGTH = 250
_RECOVERED = 0.1  # of the fragments: those that survive size selection and ligation
_GC_MEAN, _GC_SD = 0.5, 0.07
_CYCLES = 15
_BEST_EFFICIENCY = 0.9
_GC_PENALTY = (2.0, 10.0)  # a library's efficiency falls by a factor in this range, times (gc - 0.5)^2
_YIELD_SHAPE = 2.0  # of the gamma distribution of one fragment's copies


def sequence_libraries(molecules: Experiment, *, seed: int = 0) -> Experiment:
    """Take the counts as molecules, and return the reads. Each library keeps its expected size.

    The genes' lengths and GC contents are drawn here and stay hidden from the analysis.
    """
    rng = np.random.default_rng([seed, 7])
    genes, samples = molecules.total.shape
    length = rng.lognormal(np.log(_MEDIAN_LENGTH), _LOG_LENGTH_SD, (genes, 1))
    gc = rng.normal(_GC_MEAN, _GC_SD, (genes, 1))
    efficiency = np.maximum(_BEST_EFFICIENCY - rng.uniform(*_GC_PENALTY, samples) * (gc - _GC_MEAN) ** 2, 0)

    pools = np.array([molecules.a, molecules.b, molecules.total - molecules.a - molecules.b])
    fragments = rng.poisson(pools * length / _FRAGMENT_LENGTH * _RECOVERED)
    copies = rng.gamma(fragments * _YIELD_SHAPE) * (1 + efficiency) ** _CYCLES
    sampled = molecules.total.sum(axis=0) / np.maximum(copies.sum(axis=(0, 1)), 1)
    a, b, unassigned = rng.poisson(copies * sampled).astype(float)
    return replace(molecules, total=a + b + unassigned, a=a, b=b)
