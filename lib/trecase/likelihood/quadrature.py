"""Posteriors of Leon-Novelo et al. 2014 (BMC Genomics 15:920), by quadrature instead of MCMC.

Y and X are paternal and maternal reads, summed over I replicates. theta is the paternal share free of
bias, u = ln alpha = logit theta, and psi is the logit of the bias q (phi where it is uncertain).

Poisson-Gamma: y_i ~ Poisson(mu beta_i alpha q) and x_i ~ Poisson(mu beta_i (1 - q)), with gamma priors.
The beta_i integrate out in closed form and mu by one integral, J. With pi = expit(u + psi),
c = 1 - q + q alpha and A = I a_beta, the log density of u is, up to ln Z(psi),

    f(u, psi) = Y ln pi + X ln(1 - pi) + a_alpha u - b_alpha alpha - a_mu ln c + J(ln c)
    exp J(r) = integral of exp[(a_mu - A) s - (Y + X + A) ln(1 + e^-s) - b_mu b_beta e^(s - r)] ds

Negative binomial: theta | phi ~ Beta(Y + (1 - phi) t, X + phi t), with t = Y + X.

With DNA controls phi ~ Beta(Y* + 1, X* + 1). The RNA does not update phi, so each conditional density
is normalised before the mixture over phi is taken.

Every log density has the form `density(gene, x, given)`. The integrals nest four deep and numba cannot
cache recursion or functions passed as values, so each routine is a factory that takes its density.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from trecase.likelihood.model import Floats

Gene = Any  # one record of _GENE
Density = Callable[[Gene, float, float], float]


class Priors(NamedTuple):
    """Shapes and rates of the gamma priors."""

    a_alpha: float
    b_alpha: float
    a_mu: float
    b_mu: float
    a_beta: float
    b_beta: float


#: `paper` is stated in the article. `code` is in the authors' scripts, and gives the article's Table 1.
PRIORS = {"paper": Priors(0.5, 0.5, 0.5, 0.5, 0.5, 0.5), "code": Priors(50, 50, 0.1, 0.1, 0.5, 0.5)}


class ThetaEstimate(NamedTuple):
    """Of theta: the mean, the equal-tailed 95% interval, and the masses below and above 1/2.

    The smaller of the two masses keeps its relative precision. All are NaN if the quadrature failed.
    """

    mean: Floats
    low: Floats
    high: Floats
    below: Floats
    above: Floats

    @property
    def tail(self) -> Floats:
        return 2 * np.minimum(self.below, self.above)


_POINTS = 17
_NODES = -np.cos(np.linspace(0, np.pi, _POINTS))
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _POINTS - 1))
_TO_ANTIDERIVATIVE = np.ascontiguousarray(chebyshev.chebint(_TO_SERIES, lbnd=-1) / 2)
_WEIGHTS = _TO_ANTIDERIVATIVE.sum(axis=0)
_LAST, _LAST_BUT_ONE = _TO_SERIES[-1].copy(), _TO_SERIES[-2].copy()
_BARYCENTRIC = np.array([(-1) ** k * math.comb(7, k) for k in range(8)], dtype=float)

_MAX_PANELS = 400
_MAX_PSI = 38.0  # expit rounds to 1 beyond this
_TABLE = 640
_DEPTHS, _LEAST_DEPTH = 160, -4.0  # J's table over ln(Y + X + a_mu), in steps of a quarter
_GENE = np.dtype(
    [
        *((name, float) for name in ("y", "x", "y_dna", "x_dna", "shape", "reads", "moment", *Priors._fields)),
        *((name, float) for name in ("psi", "odds", "log_rest")),
        ("poisson_gamma", np.int64),
        ("panels", np.int64),
        ("j", float, _TABLE),
        ("j_by_depth", float, _TABLE * _DEPTHS),
        ("log_z", float, _TABLE),
        ("values", float, _POINTS),
        *((name, float, _MAX_PANELS) for name in ("left", "width", "mass")),
        ("series", float, _MAX_PANELS * (_POINTS + 1)),
    ]
)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": {"reassoc", "contract"}}
_NO_PYTHON_CALLS: dict[str, Any] = {"no_cpython_wrapper": True}
_inner: Any = njit(**_OPTIONS, **_NO_PYTHON_CALLS)
_entry: Any = njit(cache=True, nogil=True, **_OPTIONS)


def _made_for(source: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Compile a closure under a name of its own: cached code is linked by name, and namesakes would mix."""

    def compiled(function: Callable[..., Any]) -> Any:
        function.__qualname__ = f"{function.__name__}_{source.__qualname__}"
        return _inner(function)

    return compiled


@_inner
def _softplus(x: float) -> float:
    return math.log(1 + math.exp(-abs(x))) + (x if x > 0 else 0.0)


def _peak(density: Density) -> Any:
    @_made_for(density)
    def peak(gene: Gene, x: float, sigma: float, given: float) -> tuple[float, float, float]:
        """A point near the mode, the scale there (at most 1), and the log density there."""
        top = density(gene, x, given)
        for _ in range(200):
            before, after = density(gene, x - sigma, given), density(gene, x + sigma, given)
            curvature = (2 * top - before - after) / (sigma * sigma)
            slope = (after - before) / (2 * sigma)
            step = slope / curvature if abs(slope) < 2 * curvature else math.copysign(2.0, slope)
            spacing, sigma = sigma, 1 / math.sqrt(curvature) if curvature > 1 else 1.0
            moved = False
            while not moved and abs(step) > 0.3 * sigma:
                value = density(gene, x + step, given)
                if value > top:
                    x, top, moved = x + step, value, True
                step /= 2
            if not moved and sigma > spacing / 2:
                break
        return x, sigma, top

    return peak


def _trapezoid(density: Density) -> Any:
    @_made_for(density)
    def trapezoid(gene: Gene, mode: float, sigma: float, top: float, given: float) -> float:
        """The log of the integral over the whole line."""
        step = 1 / math.sqrt(6 + 1.5 / (sigma * sigma))
        total = 1.0
        for _ in range(2):
            x, fall, step = mode, 0.0, -step
            while fall > -23 and abs(x - mode) < 1e5 * abs(step):
                x += step
                fall = density(gene, x, given) - top
                total += math.exp(fall)
        return top + math.log(total * step)

    return trapezoid


@_inner
def _weight(offset: float, k: int) -> float:
    """Of the k-th of eight nodes in Lagrange interpolation, at this distance from the first. Not normalised."""
    return _BARYCENTRIC[k] / (offset - k if offset != k else 1e-100)


def _tabulated(function: Callable[[Gene, float], float], field: str, per_unit: float) -> Any:
    @_made_for(function)
    def tabulated(gene: Gene, x: float) -> float:
        """Interpolation in a table that is filled on demand."""
        place = x * per_unit + _TABLE / 2
        if not 3 <= place < _TABLE - 4:
            return function(gene, x)
        first, table = int(place) - 3, gene[field]
        for _ in range(2):
            total, weights = 0.0, 0.0
            for k in range(8):
                total += _weight(place - first, k) * table[np.uint64(first + k)]
                weights += _weight(place - first, k)
            if not math.isnan(total):
                break
            for k in range(first, first + 8):
                if math.isnan(table[k]):
                    table[k] = function(gene, (k - _TABLE / 2) / per_unit)
        return total / weights

    return tabulated


@_inner
def _keep_panel(gene: Gene, left: float, width: float, scale: float) -> float:
    """Store the panel in `gene.values` if its error, which is returned, is within 1e-6 of `scale`."""
    values, last, last_but_one = gene.values, 0.0, 0.0
    for k in range(_POINTS):
        last += _LAST[k] * values[k]
        last_but_one += _LAST_BUT_ONE[k] * values[k]
    error = width * (abs(last) + abs(last_but_one)) / scale
    if error <= 1e-6:
        panel, mass = gene.panels, 0.0
        for k in range(_POINTS):
            gene.moment += width * _WEIGHTS[k] * values[k] / (1 + math.exp(-left - width * (_NODES[k] + 1) / 2))
        for order in range(_POINTS + 1):
            term = 0.0
            for k in range(_POINTS):
                term += _TO_ANTIDERIVATIVE[order, k] * values[k]
            gene.series[panel * (_POINTS + 1) + order] = width * term
            mass += width * term
        gene.left[panel] = left
        gene.width[panel] = width
        gene.mass[panel] = mass
        gene.panels += 1
    return error


@_inner
def _mass_below(gene: Gene, u: float) -> float:
    total = 0.0
    for panel in range(gene.panels):
        t = 2 * (u - gene.left[panel]) / gene.width[panel] - 1
        if t >= 1:
            total += gene.mass[panel]
        elif t > -1:
            previous, term = t, 1.0
            for order in range(_POINTS + 1):
                total += gene.series[panel * (_POINTS + 1) + order] * term
                previous, term = term, 2 * t * term - previous
    return total


def _summary(density: Density, peak: Any) -> Any:
    @_made_for(density)
    def walk(gene: Gene, edge: float, width: float, top: float, given: float) -> float:
        """Lay Chebyshev panels from `edge`, in the direction of `width`. Returns their mass over e^top."""
        scale, mass = abs(width) / 4, 0.0
        for _ in range(4 * _MAX_PANELS):
            left = edge if width > 0 else edge + width
            for k in range(_POINTS):
                gene.values[k] = math.exp(density(gene, left + abs(width) * (_NODES[k] + 1) / 2, given) - top)
            error = _keep_panel(gene, left, abs(width), scale)
            if not error <= 1e-6:
                width /= 2
                continue
            edge += width
            mass += gene.mass[gene.panels - 1]
            scale = mass if mass > scale else scale
            if gene.panels == _MAX_PANELS:
                break
            if gene.values[_POINTS - 1 if width > 0 else 0] * abs(width) < 1e-10 * scale:
                return mass
            if error < 1e-8 and (abs(width) <= 2 or abs(width) <= abs(edge) / 4):
                width *= 2
        gene.panels = 0
        return math.nan

    @_made_for(density)
    def theta_at(gene: Gene, mass: float, u: float, top: float, given: float) -> float:
        """The theta that has this much of the panels' mass below it, by Newton's method within a bracket."""
        low, high = -64.0, 64.0
        for attempt in range(60):
            excess = _mass_below(gene, u) - mass
            low, high = (u, high) if excess < 0 else (low, u)
            newton = u - excess / math.exp(density(gene, u, given) - top) if attempt < 10 else math.nan
            u = newton if low <= newton <= high else (low + high) / 2
            if u == newton and abs(excess) < 1e-6 * mass:
                break
        return 1 / (1 + math.exp(-u))

    @_made_for(density)
    def summary(gene: Gene, start: float, sigma: float, given: float, out: Floats, row: int) -> None:
        """Write the five values of a `ThetaEstimate` to a row of `out`."""
        mode, sigma, top = peak(gene, start, sigma, given)
        gene.panels, gene.moment = 0, 0.0
        total = walk(gene, mode, -4 * sigma, top, given) + walk(gene, mode, 4 * sigma, top, given)
        if math.isnan(total):
            return
        out[row, 0] = gene.moment / total
        out[row, 1] = theta_at(gene, 0.025 * total, mode - 2 * sigma, top, given)
        out[row, 2] = theta_at(gene, 0.975 * total, mode + 2 * sigma, top, given)
        below = _mass_below(gene, 0.0) / total
        side = -1.0 if below < 0.5 else 1.0
        tail = below if side < 0 else 1 - below
        if tail < 1e-3:
            # The panels hold no digits of a small tail, so it gets panels of its own.
            edge, tail, gene.panels = density(gene, 0.0, given), 0.0, 0
            if top - edge < 745:
                width = 4 * sigma / (1 + sigma * abs((top - edge) / mode))
                tail = walk(gene, 0.0, side * width, edge, given) / total * math.exp(edge - top)
        out[row, 3] = tail if side < 0 else 1 - tail
        out[row, 4] = 1 - tail if side < 0 else tail

    return summary


@_inner
def _j_integrand(gene: Gene, s: float, z: float) -> float:
    return (gene.a_mu - gene.shape) * s - (gene.reads + gene.shape) * _softplus(-s) - z * math.exp(s)


_j_trapezoid = _trapezoid(_j_integrand)


@_inner
def _exact_j(gene: Gene, r: float, reads: float) -> float:
    z, gene.reads = gene.b_mu * gene.b_beta * math.exp(-r), reads
    # The mode w = e^s is the positive root of z w^2 + linear w = reads + a_mu.
    linear = z + gene.shape - gene.a_mu
    root = math.sqrt(linear * linear + 4 * z * (reads + gene.a_mu))
    w = 2 * (reads + gene.a_mu) / (linear + root) if linear > 0 else (root - linear) / (2 * z)
    sigma = 1 / math.sqrt((reads + gene.shape) * w / ((1 + w) * (1 + w)) + z * w)
    return _j_trapezoid(gene, math.log(w), sigma, _j_integrand(gene, math.log(w), z), z)


@_inner
def _shared_j(gene: Gene, r: float) -> float:
    """J is smooth in the log of the reads too, so genes share its values at the nodes of r."""
    node, place = 4 * r + _TABLE / 2, 4 * (math.log(gene.y + gene.x + gene.a_mu) - _LEAST_DEPTH)
    if not (0 <= node < _TABLE and node == int(node) and 3 <= place < _DEPTHS - 4):
        return _exact_j(gene, r, gene.y + gene.x)
    first, table, total, weights = int(place) - 3, gene.j_by_depth, 0.0, 0.0
    for k in range(8):
        cell = int(node) * _DEPTHS + first + k
        if table[cell] == 0:
            table[cell] = _exact_j(gene, r, math.exp(_LEAST_DEPTH + (first + k) / 4) - gene.a_mu)
        total += _weight(place - first, k) * table[cell]
        weights += _weight(place - first, k)
    return total / weights


_j = _tabulated(_shared_j, "j", 4.0)


@_inner
def _fixed(gene: Gene, u: float, psi: float) -> float:
    """f(u, psi)."""
    if psi != gene.psi:
        gene.psi, gene.odds, gene.log_rest = psi, math.exp(psi), -math.log(1 + math.exp(psi))
    alpha = math.exp(u)
    log_maternal = -math.log(1 + alpha * gene.odds)
    log_c = gene.log_rest - log_maternal
    likelihood = gene.y * (u + psi + log_maternal) + gene.x * log_maternal
    return likelihood + gene.a_alpha * u - gene.b_alpha * alpha - gene.a_mu * log_c + _j(gene, log_c)


@_inner
def _guess(y: float, x: float, psi: float) -> tuple[float, float]:
    """Roughly the mode of the log odds less psi, and its scale."""
    u, variance = math.log((y + 0.5) / (x + 0.5)) - psi, 1 / (y + 0.5) + 1 / (x + 0.5)
    return u if abs(u) < 12 else math.copysign(12.0, u), math.sqrt(variance) if variance < 1 else 1.0


_fixed_peak, _fixed_trapezoid = _peak(_fixed), _trapezoid(_fixed)
_fixed_summary = _summary(_fixed, _fixed_peak)


@_inner
def _exact_log_z(gene: Gene, psi: float) -> float:
    start, sigma = _guess(gene.y, gene.x, psi)
    mode, sigma, top = _fixed_peak(gene, start, sigma, psi)
    return _fixed_trapezoid(gene, mode, sigma, top, psi)


_log_z = _tabulated(_exact_log_z, "log_z", 8.0)


@_inner
def _joint(gene: Gene, psi: float, u: float) -> float:
    """The log density of psi, plus the normalised one of u given psi."""
    log_rest = -_softplus(psi)
    dna = (gene.y_dna + 1) * (psi + log_rest) + (gene.x_dna + 1) * log_rest
    if gene.poisson_gamma:
        psi = psi if abs(psi) < _MAX_PSI else math.copysign(_MAX_PSI, psi)
        return dna + _fixed(gene, u, psi) - _log_z(gene, psi)
    reads = gene.y + gene.x
    a, b = gene.y + reads * math.exp(log_rest), gene.x + reads * math.exp(psi + log_rest)
    # ln Gamma(a + b) is left out, since a + b does not depend on psi.
    return dna + a * u - 2 * reads * _softplus(u) - math.lgamma(a) - math.lgamma(b)


_joint_peak, _joint_trapezoid = _peak(_joint), _trapezoid(_joint)


@_inner
def _mixture(gene: Gene, u: float, scale: float) -> float:
    """The log density of u. Fixed nodes in psi would be separate spikes when the RNA is the deeper."""
    mode, sigma, top = _joint_peak(gene, math.log((gene.y_dna + 1) / (gene.x_dna + 1)), scale, u)
    return _joint_trapezoid(gene, mode, sigma, top, u)


_mixture_summary = _summary(_mixture, _peak(_mixture))


@_inner
def _load(gene: Gene, y: float, x: float, replicates: float) -> None:
    shape = replicates * gene.a_beta
    if y + x != gene.y + gene.x or shape != gene.shape:
        for k in range(_TABLE):
            gene.j[k] = math.nan
    if shape != gene.shape:
        for k in range(_TABLE * _DEPTHS):
            gene.j_by_depth[k] = 0
    gene.y, gene.x, gene.shape = y, x, shape


@_entry
def _fixed_rows(work: Any, rows: Floats, out: Floats) -> None:
    gene = work[0]
    for row in range(len(rows)):
        _load(gene, rows[row, 0], rows[row, 1], rows[row, 2])
        psi = math.log(rows[row, 3] / (1 - rows[row, 3]))
        start, sigma = _guess(gene.y, gene.x, psi)
        _fixed_summary(gene, start, sigma, psi, out, row)


@_entry
def _mixture_rows(work: Any, rows: Floats, out: Floats) -> None:
    gene = work[0]
    for row in range(len(rows)):
        _load(gene, rows[row, 0], rows[row, 1], rows[row, 2])
        gene.y_dna, gene.x_dna = rows[row, 3], rows[row, 4]
        for k in range(_TABLE):
            gene.log_z[k] = math.nan
        psi, dna_sigma = _guess(gene.y_dna, gene.x_dna, 0.0)
        start, rna_sigma = _guess(gene.y, gene.x, psi)
        if not gene.poisson_gamma:
            phi = (gene.y_dna + 1) / (gene.y_dna + gene.x_dna + 2)
            mean = (gene.y / (gene.y + gene.x) + 1 - phi) / 2
            start = math.log(mean / (1 - mean))
        narrow, wide = (rna_sigma, dna_sigma) if rna_sigma < dna_sigma else (dna_sigma, rna_sigma)
        _mixture_summary(gene, start, wide, narrow, out, row)


def _run(kernel: Any, priors: Priors | None, *columns: ArrayLike) -> ThetaEstimate:
    """Each distinct row is integrated once, in an order that lets neighbours share their tables."""
    given = np.stack(np.broadcast_arrays(*columns), axis=-1).astype(float)
    flat = given.reshape(-1, len(columns))
    order = np.lexsort([*flat.T, flat[:, 0] + flat[:, 1], flat[:, 2]])
    new = np.diff(flat[order], axis=0, prepend=np.nan).any(axis=1)
    work = np.zeros(1, _GENE)
    work["j"] = work["psi"] = np.nan
    if priors is not None:
        work["poisson_gamma"] = 1
        work[list(Priors._fields)] = tuple(priors)
    out = np.full((new.sum(), 5), np.nan)
    kernel(work, flat[order[new]], out)
    return ThetaEstimate(*out[np.cumsum(new)[np.argsort(order)] - 1].T.reshape(5, *given.shape[:-1]))


def pg_fixed(y: ArrayLike, x: ArrayLike, replicates: ArrayLike, q: ArrayLike, priors: Priors) -> ThetaEstimate:
    """Poisson-Gamma with a known bias, 0 < q < 1. The arguments broadcast; put several q in the last axis."""
    return _run(_fixed_rows, priors, y, x, replicates, q)


def pg_random(
    y: ArrayLike, x: ArrayLike, replicates: ArrayLike, y_dna: ArrayLike, x_dna: ArrayLike, priors: Priors
) -> ThetaEstimate:
    """Poisson-Gamma with the bias, and its uncertainty, taken from DNA controls."""
    return _run(_mixture_rows, priors, y, x, replicates, y_dna, x_dna)


def negative_binomial(y: ArrayLike, x: ArrayLike, y_dna: ArrayLike, x_dna: ArrayLike) -> ThetaEstimate:
    """The model of Graze et al. 2012, for y + x > 0. Its theta shows about half of the true effect."""
    return _run(_mixture_rows, None, y, x, 1, y_dna, x_dna)
