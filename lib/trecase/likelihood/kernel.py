"""The one likelihood of Zou et al. 2014, and its maximum.

For a problem with coefficients t, rows i of totals and rows j of allele counts:

    total_i    ~ NegativeBinomial(mean mu_i, variance mu_i + phi mu_i^2)
    mu_i       = exp(offset_m_i + DM_i . t) + exp(offset_p_i + DP_i . t)
    paternal_j ~ BetaBinomial(reads_j, alpha = pi_j / rho, beta = (1 - pi_j) / rho)
    logit pi_j = offset_e_j + E_j . t

Either kind of row may be absent. Logs are natural, and the terms that hold only counts are left out.
`WIDTH` problems with one design are solved side by side, by Newton steps on analytic derivatives.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from trecase.likelihood.lanes import (
    WIDTH,
    Lanes,
    anywhere,
    cached,
    empty,
    exponent,
    gather,
    larger,
    smaller,
    spread,
    times_power_of_two,
    where,
)
from trecase.likelihood.model import Floats, Observations

LEAST_DISPERSION, MOST_DISPERSION = 1e-5, 100.0
_MOST_STEPS = 150
_LONGEST_STEP = 2.5

# Helpers borrow the caller's arrays and are never called from Python: no reference counts, no wrappers.
_helper = njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


class Rows(NamedTuple):
    """The design in sparse form: the rows of totals, then the rows of allele counts."""

    columns: NDArray[np.int64]  # each row's non-zero columns, ascending
    sizes: NDArray[np.int64]  # how many those are
    first: Floats  # their values in DM, or in E
    second: Floats  # their values in DP - DM
    varying: int  # the column that `Observations.covariate` scales, or -1
    controls: int  # this many last rows have a dispersion of their own, which is never fitted
    ridge: Floats  # the precision of a normal prior on each coefficient
    noise: Floats  # a factor on each row's dispersion; all 1 if the dispersions are fitted


_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(15, 0, -2))
_BERNOULLI = {8: -1 / 30, 6: 1 / 42, 4: -1 / 30, 2: 1 / 6}
_LOG_GAMMA_SERIES = tuple(b / (k * (k - 1)) for k, b in _BERNOULLI.items())
_DIGAMMA_SERIES = tuple(b / k for k, b in _BERNOULLI.items())
_TRIGAMMA_SERIES = tuple(_BERNOULLI.values())
_LOG2, _ROOT2, _ROUNDER = math.log(2), math.sqrt(2), 1.5 * 2.0**52


@_helper
def _series(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """A polynomial, highest power first. Odd and even terms are two chains that run in parallel."""
    square, odd, even = x * x, spread(coefficients[0]), spread(coefficients[1])
    for k in range(2, len(coefficients), 2):
        odd = odd * square + coefficients[k]
        even = even * square + coefficients[k + 1]
    return odd * x + even


@_helper
def _exp(x: Lanes) -> Lanes:
    x = smaller(larger(x, -150.0), 150.0)  # squares of the result must stay normal numbers
    power = (x * (1 / _LOG2) + _ROUNDER) - _ROUNDER
    return times_power_of_two(_series(_EXP_SERIES, x - power * _LOG2), power)


@_helper
def _log(x: Lanes) -> Lanes:
    power = exponent(x * _ROOT2)
    mantissa = times_power_of_two(x, -power)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    return power * _LOG2 + s * _series(_ATANH_SERIES, s * s)


@_helper
def _gamma(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Log-gamma (less a constant), digamma and trigamma, by Stirling's series from 6 upwards."""
    small = x < 6.0
    z = where(small, x + 6.0, x)
    log_z, inverse = _log(z), 1.0 / z
    square = inverse * inverse
    value = (z - 0.5) * log_z - z + inverse * _series(_LOG_GAMMA_SERIES, square)
    first = log_z - 0.5 * inverse - square * _series(_DIGAMMA_SERIES, square)
    second = inverse + square * (0.5 + inverse * _series(_TRIGAMMA_SERIES, square))
    if anywhere(small):
        u, du = x * (x + 5.0), 2.0 * x + 5.0  # x (x + 1) ... (x + 5) = u (u + 4) (u + 6)
        product = u * (u + 4.0) * (u + 6.0)
        reciprocal, slope = 1.0 / product, (3.0 * u + 20.0) * u + 24.0
        ratio = slope * du * reciprocal
        bend = ((6.0 * u + 20.0) * du * du + 2.0 * slope) * reciprocal
        value -= where(small, _log(product), 0.0)
        first -= where(small, ratio, 0.0)
        second += where(small, ratio * ratio - bend, 0.0)
    return value, first, second


# The rows of the kernel's working matrices: `data` follows `Observations` and adds 1 / rho, `state` holds vectors.
_TOTAL, _OFFSET_M, _OFFSET_P, _COVARIATE, _PATERNAL, _READS, _OFFSET_E, _KAPPA = range(8)
_BEST, _TRIAL, _STEP, _NEWTON, _GRADIENT, _PIVOT, _U, _V = range(8)


@_helper
def _add_totals(data: Any, count: int, rows: Rows, state: Any, curvature: Any) -> Lanes:
    """The negative-binomial log-likelihood. Adds its derivatives, those of phi taken in 1 / phi."""
    at = len(rows.ridge)
    phi = size = log_phi = base = base1 = base2 = loglik = spread(0.0)
    for i in range(count):
        if i == 0 or rows.noise[i] != rows.noise[i - 1]:
            phi = state[_TRIAL, at] * rows.noise[i]
            size, log_phi = 1.0 / phi, _log(phi)
            base, base1, base2 = _gamma(size)
        eta, gap = data[_OFFSET_M, i], data[_OFFSET_P, i] - data[_OFFSET_M, i]
        for a in range(rows.sizes[i]):
            column = rows.columns[i, a]
            state[_U, a] = rows.first[i, a] * (data[_COVARIATE, i] if column == rows.varying else spread(1.0))
            eta += state[_U, a] * state[_TRIAL, column]
            gap += rows.second[i, a] * state[_TRIAL, column]
        odds = _exp(gap)
        eta += _log(1.0 + odds)
        mu, share = _exp(eta), odds / (1.0 + odds)
        counted = data[_TOTAL, i] >= 0.0
        y, mu = where(counted, data[_TOTAL, i], 0.0), where(counted, mu, 0.0)  # then the row adds nothing
        damp, log_spread = 1.0 / (1.0 + phi * mu), _log(1.0 + phi * mu)
        value, first, second = _gamma(y + size)
        loglik += value - base + y * (eta + log_phi) - (y + size) * log_spread
        score = (y - mu) * damp
        weight = mu * (1.0 + phi * y) * damp * damp
        bend = score * share * (1.0 - share)
        mixed = phi * phi * score * damp
        state[_GRADIENT, at] += first - base1 - log_spread - phi * score
        curvature[at, at] -= second - base2 + phi * phi * mu * damp + mixed
        for a in range(rows.sizes[i]):
            column = rows.columns[i, a]
            state[_U, a] += share * rows.second[i, a]
            state[_GRADIENT, column] += score * state[_U, a]
            curvature[at, column] -= mixed * mu * state[_U, a]
            left, right = weight * state[_U, a], bend * rows.second[i, a]
            for b in range(a + 1):
                curvature[column, rows.columns[i, b]] += left * state[_U, b] - right * rows.second[i, b]
    return loglik


@_helper
def _add_reads(data: Any, count: int, rows: Rows, state: Any, curvature: Any) -> Lanes:
    """The terms of the beta-binomial log-likelihood that hold rho but no coefficient. Adds their derivatives."""
    at, skipped = len(rows.ridge) + 1, len(rows.sizes) - count
    kappa = base = base1 = base2 = loglik = spread(0.0)
    for j in range(count):
        i, control = skipped + j, j >= count - rows.controls
        if j == 0 or j == count - rows.controls or rows.noise[i] != rows.noise[i - 1]:
            kappa = 1.0 / (state[_TRIAL, at + control] * rows.noise[i])
            base, base1, base2 = _gamma(kappa)
        n, n1, n2 = _gamma(kappa + data[_READS, j])
        data[_KAPPA, j] = kappa
        loglik -= n - base
        if not control:
            state[_GRADIENT, at] -= n1 - base1
            curvature[at, at] += n2 - base2
    return loglik


@_helper
def _add_alleles(data: Any, count: int, rows: Rows, state: Any, curvature: Any) -> Lanes:
    """The rest of the beta-binomial log-likelihood. Adds its derivatives, those of rho taken in 1 / rho."""
    at, skipped = len(rows.ridge) + 1, len(rows.sizes) - count
    loglik = spread(0.0)
    for j in range(count):
        i, control, kappa = skipped + j, j >= count - rows.controls, data[_KAPPA, j]
        eta = data[_OFFSET_E, j]
        for a in range(rows.sizes[i]):
            eta += rows.first[i, a] * state[_TRIAL, rows.columns[i, a]]
        odds = _exp(eta)
        rest = 1.0 / (1.0 + odds)
        share = odds * rest
        p, p1, p2 = _rising(kappa * share, data[_PATERNAL, j])
        m, m1, m2 = _rising(kappa * rest, data[_READS, j] - data[_PATERNAL, j])
        loglik += p + m
        product = share * rest
        score = kappa * product * (p1 - m1)
        weight = (share - rest) * score - kappa * kappa * product * product * (p2 + m2)
        mixed = product * (p1 - m1 + kappa * (share * p2 - rest * m2))
        if not control:
            state[_GRADIENT, at] += share * p1 + rest * m1
            curvature[at, at] -= share * share * p2 + rest * rest * m2
        for a in range(rows.sizes[i]):
            column = rows.columns[i, a]
            state[_GRADIENT, column] += score * rows.first[i, a]
            if not control:
                curvature[at, column] -= mixed * rows.first[i, a]
            for b in range(a + 1):
                curvature[column, rows.columns[i, b]] += weight * (rows.first[i, a] * rows.first[i, b])
    return loglik


@_helper
def _rising(x: Lanes, count: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The log of x (x + 1) ... (x + count - 1), and its two derivatives in x."""
    high, low = _gamma(x + count), _gamma(x)
    return high[0] - low[0], high[1] - low[1], high[2] - low[2]


@_helper
def _to_log_variance(state: Any, curvature: Any, at: int, floor: Lanes) -> None:
    """Turn derivatives in 1 / d into derivatives in log(d + floor), and hold a d that presses on its bound.

    With `floor` the variance of counting noise, this is the log of the whole variance. The likelihood is
    concave in it, whereas in log d it has a plateau on which Newton's method stalls.
    """
    d = state[_TRIAL, at]
    chain = -(d + floor) / (d * d)
    slope = chain * state[_GRADIENT, at]
    held = ((d <= LEAST_DISPERSION) & (slope < 0.0)) | ((d >= MOST_DISPERSION) & (slope > 0.0))
    state[_GRADIENT, at] = where(held, 0.0, slope)
    own = chain * chain * curvature[at, at] + slope * (1.0 + 2.0 * floor / d)
    curvature[at, at] = larger(larger(own, slope), 0.02)
    for a in range(at):
        curvature[at, a] *= where(held, 0.0, chain)


@_helper
def _newton(state: Any, curvature: Any, coefficients: int, size: int) -> Lanes:
    """Factor `curvature` as L D L', solve for the step, and return the rise that it promises.

    Pivots are kept positive, so that the step leads uphill where the likelihood is not concave.
    """
    rise = spread(0.0)
    for a in range(size):
        pivot, rest = curvature[a, a], state[_GRADIENT, a]
        for b in range(a):
            entry = curvature[a, b]
            for c in range(b):
                entry -= state[_U, c] * curvature[b, c]
            state[_U, b], curvature[a, b] = entry, entry * state[_PIVOT, b]
            pivot -= entry * curvature[a, b]
            rest -= curvature[a, b] * state[_V, b]
        least = 1e-8 + curvature[a, a] * (1e-10 if a < coefficients else 0.3)
        state[_PIVOT, a], state[_V, a] = 1.0 / larger(larger(pivot, -pivot), larger(least, 1e-8)), rest
        rise += 0.5 * rest * rest * state[_PIVOT, a]
    for a in range(size - 1, -1, -1):
        step = state[_V, a] * state[_PIVOT, a]
        for b in range(a + 1, size):
            step -= curvature[b, a] * state[_NEWTON, b]
        state[_NEWTON, a] = step
    return rise


@_helper
def _climb(
    data: Any, totals: int, alleles: int, rows: Rows, state: Any, curvature: Any, free: bool, tolerance: float
) -> Lanes:
    """Climb from `_TRIAL` to the maximum, and return its height: NaN where it was not reached.

    Leaves the estimates in `_BEST` + `_STEP`, and the factored curvature there in place.
    """
    coefficients = len(rows.ridge)
    size = coefficients + 2 * free
    zero = spread(0.0)
    floors = _counting_noise(data, _TOTAL, totals), _counting_noise(data, _READS, alleles)
    rounding = 1e-7 + 2e-14 * ((totals + 1.0) / floors[0] + (alleles + 1.0) / floors[1])  # grows with the reads
    best, height, climbing = zero - np.inf, zero + np.nan, zero < 1.0
    of_reads = zero
    for steps in range(_MOST_STEPS):
        loglik = zero
        for a in range(coefficients + 2):
            for b in range(a + 1):
                curvature[a, b] = zero
            state[_GRADIENT, a] = zero
        for a in range(coefficients):
            curvature[a, a] += rows.ridge[a]
            state[_GRADIENT, a] -= rows.ridge[a] * state[_TRIAL, a]
            loglik += 0.5 * state[_GRADIENT, a] * state[_TRIAL, a]
        if totals:
            loglik += _add_totals(data, totals, rows, state, curvature)
        if free or steps == 0:
            of_reads = _add_reads(data, alleles, rows, state, curvature)
        loglik += of_reads + _add_alleles(data, alleles, rows, state, curvature)
        for a in range(coefficients, size):
            _to_log_variance(state, curvature, a, floors[a - coefficients])
        rise = _newton(state, curvature, coefficients, size)

        better = climbing & (loglik >= best - rounding)
        arrived = better & (rise < tolerance)
        best, height = where(better, loglik, best), where(arrived, loglik + rise, height)
        longest = zero + _LONGEST_STEP
        for a in range(coefficients):
            longest = larger(longest, larger(state[_NEWTON, a], -state[_NEWTON, a]))
        shorten = _LONGEST_STEP / longest
        retreat = where(climbing, 0.3, 1.0)
        climbing = climbing & ~arrived
        for a in range(size):
            now = state[_BEST, a] = where(better, state[_TRIAL, a], state[_BEST, a])
            step = state[_STEP, a] = where(better, shorten * state[_NEWTON, a], retreat * state[_STEP, a])
            if a < coefficients:
                moved = now + step
            else:  # for normal errors this reaches the best variance in one step
                floor = floors[a - coefficients]
                moved = now + (now + floor) * (1.0 / (1.0 - smaller(step, 0.95)) - 1.0)
                moved = smaller(larger(moved, LEAST_DISPERSION), MOST_DISPERSION)
            state[_TRIAL, a] = where(climbing, moved, now)
        if not anywhere(climbing):
            break
    return height


@_helper
def _counting_noise(data: Any, which: int, count: int) -> Lanes:
    reads = spread(1.0)
    for i in range(count):
        reads += where(data[which, i] >= 0.0, data[which, i], 0.0)
    return (count + 1.0) / reads


@_helper
def _load(table: Floats, first: int, data: Any, which: int) -> None:
    for i in range(table.shape[1]):
        data[which, i] = gather(table, first, i)


@_helper
def _store(value: Lanes, out: Floats, first: int, point: int, column: int) -> None:
    for lane in range(min(WIDTH, len(out) - first)):
        out[first + lane, point, column] = value[lane]


#: The columns of `maximise`'s output; after them come an estimate and a variance for each contrast.
LOGLIK, LOG_DETERMINANT, PHI, RHO, CONTRASTS = range(5)


@cached
@njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
def maximise(
    observed: Observations,
    rows: Rows,
    start: Floats,
    dispersions: Floats,
    free: bool,
    tolerance: float,
    contrasts: Floats,
    out: Floats,
) -> None:
    """Maximise each problem's likelihood at each of a series of points, each starting from the last.

    Args:
        start: problems by coefficients.
        dispersions: problems by 3 x points: phi, rho and the controls' rho of each point in turn.
        free: fit phi and rho too, starting from those values.
        tolerance: stop when a step promises less than this. The promise is added to the result.
        contrasts: rows of weights on the coefficients.
        out: problems by points by (`CONTRASTS` + 2 x contrasts). The log-likelihood includes the
            ridge penalty and is NaN if the fit failed. The determinant and variances are those of the
            coefficients' observed information.
    """
    totals, alleles, coefficients = observed.total.shape[1], observed.reads.shape[1], len(rows.ridge)
    data, state = empty(len(observed) + 1, totals + alleles), empty(8, coefficients + 3)
    curvature = empty(coefficients + 2, coefficients + 2)
    for first in range(0, len(out), WIDTH):
        for which in range(len(observed)):
            _load(observed[which], first, data, which)
        _load(start, first, state, np.intp(_TRIAL))
        for point in range(out.shape[1]):
            for k in range(3):
                state[_TRIAL, coefficients + k] = gather(dispersions, first, 3 * point + k)
            for a in range(coefficients + 2):
                state[_BEST, a], state[_STEP, a] = state[_TRIAL, a], spread(0.0)
            loglik = _climb(data, totals, alleles, rows, state, curvature, free, tolerance)
            determinant = spread(0.0)
            for a in range(coefficients):
                determinant -= _log(state[_PIVOT, a])
                state[_TRIAL, a] = state[_BEST, a] + state[_STEP, a]
            summary = loglik, determinant, state[_BEST, coefficients], state[_BEST, coefficients + 1]
            for k in range(CONTRASTS):
                _store(summary[k], out, first, point, k)
            for k in range(len(contrasts)):
                estimate = variance = spread(0.0)
                for a in range(coefficients):
                    rest = spread(contrasts[k, a])
                    for b in range(a):
                        rest -= curvature[a, b] * state[_V, b]
                    state[_V, a] = rest
                    estimate += contrasts[k, a] * state[_TRIAL, a]
                    variance += rest * rest * state[_PIVOT, a]
                _store(estimate, out, first, point, CONTRASTS + 2 * k)
                _store(variance, out, first, point, CONTRASTS + 2 * k + 1)
