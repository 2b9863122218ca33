"""Correspondence analysis of a sparse matrix (Greenacre, Correspondence Analysis in Practice)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import blas
from scipy.sparse.linalg import LinearOperator, eigsh

from ytlean.core.errors import InputError
from ytlean.scaling.blas import one_blas_thread

# With this few columns their cross-product is cheaper to decompose whole than by iteration.
_FEW_COLUMNS = 120
# Iteration passes over the cells about this often, which forming the columns' cross-product once can beat.
_PRODUCTS_PER_SOLUTION = 100
_CELLS_A_BLOCK = 30_000
_NO_INERTIA = 1e-12


@dataclass(frozen=True)
class Correspondence:
    """Principal coordinates, one column a dimension, with each dimension's inertia and the table's total."""

    rows: np.ndarray
    columns: np.ndarray
    inertias: np.ndarray
    total_inertia: float

    @property
    def singular_values(self) -> np.ndarray:
        """What principal coordinates are divided by to give standard ones."""
        return np.sqrt(self.inertias)


def _column_products(matrix: sparse.csr_array) -> np.ndarray:
    """Return the lower triangle of M'M, in Fortran's order. This is three times as fast as scipy's general product.

    Each cell is multiplied by itself, then by the next in its row if there is one, and so on.
    """
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    size, columns, values = matrix.shape[1], matrix.indices, matrix.data
    products, rows_a_block = np.zeros(size * size), _CELLS_A_BLOCK * matrix.shape[0] // matrix.nnz + 1
    for top in range(0, matrix.shape[0], rows_a_block):
        bounds = matrix.indptr[top : top + rows_a_block + 1]
        after = np.repeat(bounds[1:] - 1, np.diff(bounds)) - np.arange(bounds[0], bounds[-1])
        cells = bounds[0] + np.argsort(after.astype(np.min_scalar_type(size)), kind="stable")
        offsets, factors = columns.take(cells).astype(np.intp) * size, values.take(cells)
        for gap, first in enumerate([0, *np.bincount(after).cumsum()[:-1].tolist()]):
            rest = cells[first:]
            places = offsets[first:] + columns[gap:].take(rest)
            np.add.at(products, places, factors[first:] * values[gap:].take(rest))
    return products.reshape(size, size).T


def _cross_product(scaled: sparse.sparray, trivial: np.ndarray) -> LinearOperator:
    """Return S'S for the standardised residuals S, which are `scaled` less its trivial rank-one part."""
    size, scaled, transposed = len(trivial), scaled.tocsr(), scaled.T
    pairs = np.square(np.diff(scaled.indptr), dtype=float).sum()
    if size <= _FEW_COLUMNS or pairs + 20 * size**2 < _PRODUCTS_PER_SOLUTION * scaled.nnz:
        lower = blas.dsyr(-1, trivial, lower=True, a=_column_products(scaled), overwrite_a=True)
        return LinearOperator((size, size), lambda v: blas.dsymv(1, lower, v, lower=True), dtype=float)
    return LinearOperator((size, size), lambda v: transposed @ (scaled @ v) - trivial * (trivial @ v), dtype=float)


def _leading_eigenvectors(scaled: sparse.sparray, trivial: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    with one_blas_thread():
        product, size = _cross_product(scaled, trivial), len(trivial)
        if size <= _FEW_COLUMNS:
            values, vectors = np.linalg.eigh([product @ unit for unit in np.eye(size)])
        else:
            start = np.random.default_rng(0).normal(size=size)
            values, vectors = eigsh(product, count, v0=start, tol=1e-8)
    order = np.argsort(-values)[:count]
    order = order[values[order] > _NO_INERTIA]
    return values[order], vectors[:, order]


def correspondence_analysis(cells: sparse.csr_array, *, dimensions: int = 4) -> Correspondence:
    """Find the first dimensions, or as many as the table has. No row or column may be empty.

    Each dimension's sign puts the column that contributes most to it on the positive side.
    """
    height, width = cells.shape
    if min(height, width) < 2:
        raise InputError(
            f"Only {height:,} videos in {width:,} connected subreddits are left, and a scale needs two of each. "
            "Check that videos recur across subreddits, or list more subreddits."
        )
    row_sums, column_sums = cells @ np.ones(width), np.ones(height) @ cells
    total = row_sums.sum()
    row_roots, column_roots = np.sqrt(row_sums / total), np.sqrt(column_sums / total)

    data = np.repeat(1 / (total * row_roots), np.diff(cells.indptr))
    data *= cells.data
    data /= column_roots[cells.indices]
    scaled = sparse.csr_array((data, cells.indices, cells.indptr), shape=cells.shape)

    total_inertia = float(np.einsum("i,i", data, data) - 1)
    if total_inertia < _NO_INERTIA * min(height, width):
        raise InputError("Every subreddit shares the same videos in the same proportions: there is nothing to scale.")

    if width <= height:
        inertias, vectors = _leading_eigenvectors(scaled, column_roots, dimensions)
    else:
        inertias, row_vectors = _leading_eigenvectors(scaled.T, row_roots, dimensions)
        vectors = scaled.T @ row_vectors / np.sqrt(inertias)
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(inertias))])

    rows = scaled @ vectors
    rows /= row_roots[:, None]
    columns = vectors / column_roots[:, None] * np.sqrt(inertias)
    return Correspondence(rows, columns, inertias, total_inertia)


def profiles(cells: sparse.sparray) -> sparse.csr_array:
    """Divide each row by its sum. A row's principal coordinates are its profile times the columns' standard ones."""
    return sparse.csr_array(sparse.diags_array(1 / cells.sum(axis=1)) @ cells)
