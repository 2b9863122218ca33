"""The Bayesian item response model of Lai et al.'s section 2.1, with an intercept for each row and each column.

    Pr(y_ij = 1) = Phi(a_i + b_j + x_i theta_j)

Rows and columns enter alike. The more numerous side is taken as the rows, with a flat prior on a and x ~ N(0, 1), and
is integrated out by quadrature. The other side has normal priors with estimated variances. Its posterior is
approximated by a normal at the mode (Laplace's method), with the exact curvature. Nothing is sampled from a chain.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import minimize
from scipy.special import ndtri

from ytlean.core.errors import InputError
from ytlean.core.progress import Advance, track
from ytlean.core.threads import map_on_cores
from ytlean.scaling.irt_grid import build_grid
from ytlean.scaling.irt_likelihood import Likelihood, Responses
from ytlean.scaling.positions import Positions

MAX_COLUMNS = 2500
SPACING, FINER_SPACING = 1.6, 1.15
_ROUNDS, _STEPS_A_ROUND, _GRADIENT_TOLERANCE = 12, 12, 0.1
_PRIOR_SD_RANGE = 0.1, 5.0


@dataclass(frozen=True)
class Check:
    """One convergence check: it passes if `value` is at most `limit`."""

    check: str
    value: float
    limit: float
    passed: bool


@dataclass(frozen=True)
class IrtFit:
    """The positions of a matrix's rows and columns, and the checks on them."""

    rows: Positions
    columns: Positions
    checks: list[Check]


@dataclass(frozen=True)
class _Mode:
    parameters: np.ndarray
    precision: np.ndarray


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _climb(likelihood: Likelihood, mode: _Mode, advance: Advance) -> tuple[_Mode, bool]:
    """Take some quasi-Newton steps on one grid, update the priors' variances, and say whether little has moved."""
    first = likelihood.evaluate(mode.parameters)
    bb, bt, tt = first[2] + np.insert(mode.precision, 1, 0, axis=0)
    covariance = np.linalg.inv(np.array([[bb, bt], [bt, tt]]).transpose(2, 0, 1))
    # Steps are in units of each column's own standard errors, so large and small subreddits converge together.
    roots = np.linalg.cholesky(covariance)

    def at(steps: np.ndarray) -> np.ndarray:
        return mode.parameters + np.einsum("jkl,lj->kj", roots, steps.reshape(2, -1))

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        advance(1)
        parameters = at(steps)
        value, gradient, _ = likelihood.evaluate(parameters) if steps.any() else first
        pull = mode.precision * parameters
        penalty = (pull * parameters - mode.precision * mode.parameters**2).sum() / 2
        return penalty + first[0] - value, np.einsum("jkl,kj->lj", roots, pull - gradient).ravel()

    options = {"maxiter": _STEPS_A_ROUND, "gtol": _GRADIENT_TOLERANCE, "ftol": 0, "maxcor": 20}
    result = minimize(loss, np.zeros(mode.parameters.size), jac=True, method="L-BFGS-B", options=options)
    parameters = at(result.x)
    # The rows' intercepts absorb any shift of b or theta.
    parameters -= parameters.mean(axis=1, keepdims=True)
    variances = (parameters**2 + covariance.diagonal(axis1=1, axis2=2).T).mean(axis=1, keepdims=True)
    moved = (_standardised(parameters[1]) - _standardised(mode.parameters[1])) * parameters[1].std()
    settled = (
        np.sqrt(np.mean(moved**2 / covariance[:, 1, 1])) < 0.25 and np.abs(result.jac).max() < 3 * _GRADIENT_TOLERANCE
    )
    return _Mode(parameters, np.sqrt(variances).clip(*_PRIOR_SD_RANGE) ** -2 * np.ones_like(parameters)), settled


def _likelihood(responses: Responses, mode: _Mode, spacing: float = SPACING) -> Likelihood:
    b, theta = mode.parameters
    return Likelihood(responses, build_grid(b, theta, responses.ones, spacing=spacing))


def _find_mode(responses: Responses, start: np.ndarray, advance: Advance) -> _Mode:
    share = (responses.marks[:, : responses.width].sum(axis=0) + 0.5) / (responses.marks.shape[0] + 1)
    b = ndtri(share.astype(float))
    mode = _Mode(np.array([b - b.mean(), _standardised(start).clip(-3, 3) / 2]), np.ones((2, len(b))))
    for number in range(_ROUNDS):
        likelihood = _likelihood(responses, mode)
        # After the first round the rows hardly move, so the nodes that they have left can go.
        mode, settled = _climb(likelihood.without_empty_nodes(mode.parameters) if number else likelihood, mode, advance)
        if settled:
            break
    return mode


def _laplace(likelihood: Likelihood, finer: Likelihood, mode: _Mode) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the standard errors of the standardised theta, the Newton step left in it, and the upward curvatures."""
    gradient, (bb, bt, tt) = finer.evaluate(mode.parameters)[1], likelihood.evaluate(mode.parameters)[2]
    theta, width = mode.parameters[1], mode.parameters.shape[1]
    curvature = np.block([[np.diag(bb), np.diag(bt)], [np.diag(bt), np.diag(tt)]]) + np.diag(mode.precision.ravel())
    curvature -= likelihood.missing_information(mode.parameters)

    # The means of b and theta are not identified, so they are held where they are.
    free = np.kron(np.eye(2), linalg.helmert(width))
    values, vectors = np.linalg.eigh(free @ curvature @ free.T)
    vectors = free.T @ vectors
    upward, values = int((values <= 0).sum()), np.maximum(np.abs(values), mode.precision.min())

    z = _standardised(theta)
    effects = (vectors[width:] - np.outer(z, z @ vectors[width:]) / width) / theta.std()
    step = effects @ (vectors.T @ (gradient - mode.precision * mode.parameters).ravel() / values)
    return np.sqrt((effects**2 / values).sum(axis=1)), step, upward


def _summarise_rows(masses: np.ndarray, edges: np.ndarray, interval: float) -> Positions:
    below, rows = masses.cumsum(axis=1), np.arange(len(masses))

    def quantile(share: float) -> np.ndarray:
        cell = (below < share).sum(axis=1).clip(max=masses.shape[1] - 1)
        return edges[cell + 1] - (below[rows, cell] - share) / masses[rows, cell] * np.diff(edges)[cell]

    mean = masses @ (edges[1:] + edges[:-1]) / 2
    low, high = quantile((1 - interval) / 2), quantile((1 + interval) / 2)
    return Positions(mean, np.minimum(low, mean), np.maximum(high, mean))


def _fit_tall(responses: Responses, start: np.ndarray, interval: float, seed: int) -> IrtFit:
    with track("Fitting the item response model") as advance:
        shaken = _standardised(start) + np.random.default_rng(seed).normal(size=len(start))
        mode, second = map_on_cores(lambda each: _find_mode(responses, each, advance), [start, shaken])
        finer = _likelihood(responses, mode, FINER_SPACING)
        errors, step, upward = _laplace(_likelihood(responses, mode).without_empty_nodes(mode.parameters), finer, mode)
        rows = _summarise_rows(finer.row_positions(mode.parameters), finer.grid.edges, interval)

    theta, other = _standardised(mode.parameters[1]), _standardised(second.parameters[1])
    gap = (np.sign(other @ theta) * other - theta) / errors
    measures = (
        ("Step left to the mode on a finer grid, in standard errors (root mean square)", _rms(step / errors), 0.3),
        ("The largest such step", float(np.abs(step / errors).max()), 1.0),
        ("Distance from the fit of a second start, in standard errors (root mean square)", _rms(gap), 0.5),
        ("Directions in which the posterior curves upward", upward, 0),
    )
    checks = [Check(name, value, limit, value <= limit) for name, value, limit in measures]
    return IrtFit(rows, Positions.from_errors(theta, errors, interval), checks)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def fit_irt(
    ones: sparse.csr_array,
    start: tuple[np.ndarray, np.ndarray],
    *,
    missing: sparse.csr_array | None = None,
    interval: float = 0.8,
    seed: int = 0,
) -> IrtFit:
    """Fit the model from rough positions of the rows and of the columns. Cells not in `ones` or `missing` are zeros.

    The less numerous side is returned with mean 0 and standard deviation 1, the other on its standard normal prior.
    """
    if not 3 <= min(ones.shape) <= MAX_COLUMNS:
        raise InputError(
            f"IRT needs 3 to {MAX_COLUMNS:,} on the smaller side of the matrix, which is {ones.shape[0]:,} videos by "
            f"{ones.shape[1]:,} subreddits. Change --min-videos, or use --method ca."
        )
    if ones.nnz == ones.shape[0] * ones.shape[1]:
        raise InputError("IRT sees only whether a cell is filled, and all are. Raise --min-score, or use --method ca.")
    if ones.shape[0] >= ones.shape[1]:
        return _fit_tall(Responses.of(ones, missing), start[1], interval, seed)
    fit = _fit_tall(Responses.of(ones.T, None if missing is None else missing.T), start[0], interval, seed)
    return IrtFit(fit.columns, fit.rows, fit.checks)
