"""The item response model's likelihood with the rows integrated out, and its first two derivatives.

A row's log-likelihood at a node is that of a row of zeros, which all rows share, plus a term for each of its cells that
is a one or is missing. So the work grows with the filled cells, not with the whole matrix.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr

from ytlean.core.threads import map_on_cores
from ytlean.scaling.irt_grid import Grid

Block: TypeAlias = sparse.csr_array | np.ndarray

_CACHED_CELLS, _HELD_CELLS = 2**20, 2**25
_DENSE_SHARE, _EMPTY_NODE = 0.05, 1e-4
_ETA_LIMIT, _KNOTS_A_UNIT = 16, 512


@dataclass(frozen=True)
class Responses:
    """A binary matrix of `width` columns. `marks` flags its ones and then, in as many columns again, missing cells."""

    marks: sparse.csr_array
    width: int

    @classmethod
    def of(cls, ones: sparse.sparray, missing: sparse.sparray | None = None) -> "Responses":
        """Take the ones, and the cells that are neither one nor zero."""
        marks = ones if missing is None else sparse.hstack([ones, missing])
        return cls(sparse.csr_array(marks, dtype=np.float32), ones.shape[1])

    @property
    def ones(self) -> np.ndarray:
        """The number of ones in each row."""
        return self.marks[:, : self.width].sum(axis=1)

    def blocks(self, rows: int) -> list[Block]:
        """Cut the rows into blocks, dense if that multiplies faster."""
        blocks = [self.marks[start : start + rows] for start in range(0, self.marks.shape[0], rows)]
        is_dense = self.marks.nnz > _DENSE_SHARE * np.prod(self.marks.shape)
        return [block.toarray() if is_dense else block for block in blocks]


class _Probit:
    """For each column and node: the log-probabilities of a one and of a zero, and their derivatives in eta.

    They are read from a table and corrected to first order, ten times faster than they can be computed.
    """

    _KNOTS = np.linspace(-_ETA_LIMIT, _ETA_LIMIT, 2 * _ETA_LIMIT * _KNOTS_A_UNIT + 1)
    _LOG = log_ndtr(_KNOTS)
    _SLOPE = np.exp(-(_KNOTS**2) / 2 - np.log(2 * np.pi) / 2 - _LOG)
    # Rounding keeps out subnormal numbers, which are many times slower to multiply.
    _TABLES = np.array([_LOG, _SLOPE, _SLOPE * (_SLOPE + _KNOTS)]).round(10).astype(np.float32)

    def __init__(self, eta: np.ndarray) -> None:
        knot = np.rint(eta.clip(-_ETA_LIMIT, _ETA_LIMIT) * _KNOTS_A_UNIT)
        rest, index = eta - knot / _KNOTS_A_UNIT, (knot + _ETA_LIMIT * _KNOTS_A_UNIT).astype(np.intp)
        log_one, up, self.one_curvature = (table.take(index) for table in self._TABLES)
        log_zero, down, self.zero_curvature = (table[::-1].take(index) for table in self._TABLES)
        self.log_one, self.up = log_one + rest * up, up - rest * self.one_curvature
        self.log_zero, self.down = log_zero - rest * down, -down - rest * self.zero_curvature


class Likelihood:
    """The marginal likelihood of the columns' intercepts b and positions theta, on one grid.

    Parameters are an array of two rows, b and theta.
    """

    def __init__(self, responses: Responses, grid: Grid) -> None:
        self.responses, self.grid = responses, grid
        self._blocks = responses.blocks(max(_CACHED_CELLS // len(grid.x), 1))
        self._powers = np.vander(grid.x, 3, increasing=True).astype(np.float32)

    def _by_mark(self, one: np.ndarray, zero: np.ndarray) -> np.ndarray:
        """Return what each mark adds to a row of zeros."""
        has_missing = self.responses.marks.shape[1] > self.responses.width
        return np.vstack([one - zero, -zero] if has_missing else [one - zero], dtype=np.float32)

    def _probit(self, parameters: np.ndarray) -> _Probit:
        b, theta = parameters.astype(np.float32)[:, :, None]
        return _Probit(b + self.grid.a.astype(np.float32) + theta * self.grid.x.astype(np.float32))

    def _posteriors(self, probit: _Probit, blocks: list) -> Iterator[tuple]:
        """Yield each block with its rows' posterior masses at the nodes, and its log marginal likelihood."""
        by_mark = self._by_mark(probit.log_one, probit.log_zero)
        shared = (probit.log_zero.sum(axis=0, dtype=float) + self.grid.log_mass).astype(np.float32)
        for block in blocks:
            mass = block @ by_mark
            mass += shared
            peak = mass.max(axis=1, keepdims=True)
            mass -= peak
            np.exp(np.maximum(mass, -25, out=mass), out=mass)
            total = mass.sum(axis=1, keepdims=True)
            mass /= total
            yield block, mass, np.log(total).sum(dtype=float) + peak.sum(dtype=float)

    def _expected_counts(self, marked: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split the rows expected at each node into each column's ones and zeros."""
        parts = marked.reshape(-1, self.responses.width, len(rows))
        return parts[0], (rows - parts.sum(axis=0)).clip(min=0)

    def evaluate(self, parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the log-likelihood, its gradient, and the information if the rows' parameters were known.

        The last has three rows: the entries bb, b-theta and theta-theta of each column's block.
        """
        probit = self._probit(parameters)
        rows = np.zeros(len(self.grid.x), dtype=np.float32)
        value, marked = 0.0, np.zeros((self.responses.marks.shape[1], len(rows)), dtype=np.float32)
        for block, mass, block_value in self._posteriors(probit, self._blocks):
            value += block_value
            marked += block.T @ mass
            rows += np.ones(len(mass), dtype=np.float32) @ mass
        ones, zeros = self._expected_counts(marked, rows)
        gradient = (ones * probit.up + zeros * probit.down) @ self._powers[:, :2]
        information = (ones * probit.one_curvature + zeros * probit.zero_curvature) @ self._powers
        return value, gradient.T.astype(float), information.T.astype(float)

    def row_positions(self, parameters: np.ndarray) -> np.ndarray:
        """Return each row's posterior mass in each of the grid's cells of position."""
        cells = len(self.grid.edges) - 1
        posteriors = self._posteriors(self._probit(parameters), self._blocks)
        return np.vstack([mass.reshape(len(mass), cells, -1).sum(axis=2) for _, mass, _ in posteriors])

    def without_empty_nodes(self, parameters: np.ndarray) -> "Likelihood":
        """Drop the nodes where no row is likely to be. What is left serves for derivatives at these parameters."""
        posteriors = self._posteriors(self._probit(parameters), self._blocks)
        kept, grid = sum(mass.sum(axis=0) for _, mass, _ in posteriors) > _EMPTY_NODE, self.grid
        return Likelihood(self.responses, Grid(grid.a[kept], grid.x[kept], grid.log_mass[kept], grid.edges))

    def missing_information(self, parameters: np.ndarray) -> np.ndarray:
        """Return what not knowing the rows' parameters takes from the information (Louis, 1982).

        That is the posterior covariance of each row's score, summed over rows. All b come before all theta.
        """
        probit = self._probit(parameters)
        up, down = probit.up, probit.down
        by_mark, powers = self._by_mark(up, down), self._powers
        width, nodes = down.shape
        zero_scores = np.vstack([down, down * powers[:, 1]])
        pairs = np.zeros((3, len(by_mark), len(by_mark)))
        marked, rows, squared_means = np.zeros(by_mark.shape), np.zeros(nodes), np.zeros((2 * width, 2 * width))

        def add_mark(block: Block, mass: np.ndarray, means: np.ndarray, marking: tuple[int, np.ndarray]) -> None:
            # No two marks add to the same entry, so they can run side by side.
            mark, members = marking
            masses, weights = mass[members], by_mark[mark][:, None] * powers
            marked[mark] += masses.sum(axis=0)
            means[members[:, None], [mark % width, width + mark % width]] += masses @ weights[:, :2]
            together = block[members][:, mark:].T @ masses
            pairs[:, mark, mark:] += ((together * by_mark[mark:]) @ weights).T

        for block, mass, _ in self._posteriors(probit, self.responses.blocks(_HELD_CELLS // nodes)):
            means = mass @ zero_scores.T
            rows += mass.sum(axis=0, dtype=float)
            by_column = sparse.csc_array(block)
            markings = list(enumerate(np.split(by_column.indices, by_column.indptr[1:-1])))
            map_on_cores(partial(add_mark, block, mass, means), markings)
            squared_means += means.T @ means

        pairs += np.triu(pairs, 1).transpose(0, 2, 1)
        kinds = len(by_mark) // width
        pairs = pairs.reshape(3, kinds, width, kinds, width).sum(axis=(1, 3))
        added = (marked * by_mark).reshape(kinds, width, nodes).sum(axis=0) + rows * down / 2
        cross = zero_scores @ np.vstack([added, added * powers[:, 1]]).T
        return np.block([[pairs[0], pairs[1]], [pairs[1], pairs[2]]]) + cross + cross.T - squared_means
