import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import ytlean
from ytlean.scaling.axis import angle_to_first_dimension, find_axis, measure_separation
from ytlean.scaling.correspondence import correspondence_analysis
from ytlean.scaling.matrix import build_matrix, largest_component, prune

WHOLE_TABLE = {"wide": True, "transform": "none", "min_subreddits": 1, "min_videos": 1, "robustness": 0}


def wide(table):
    return pl.DataFrame(table, orient="row").with_row_index("name")


def test_coordinates_and_supplementary_rows_match_r(r_reference, tmp_path):
    ca = r_reference["ca"]
    fitted = ytlean.scale(wide(ca["table"][:7]), output=tmp_path, report=False, **WHOLE_TABLE)
    projected = ytlean.scale(wide(ca["table"]), onto=tmp_path, wide=True, min_subreddits=1)
    names = ["dim_1", "dim_2", "dim_3", "dim_4"]
    columns, rows = np.array(ca["columns"])[:, :4], np.array(ca["rows"])[:, :4]
    # R's signs are arbitrary. Ours make each dimension's main contributor positive.
    contributions = np.sum(ca["table"][:7], axis=0)[:, None] * columns**2
    signs = np.sign(columns[contributions.argmax(axis=0), range(4)])
    assert fitted.report.numbers["inertias"] == pytest.approx(ca["inertias"][:4], abs=1e-8)
    assert fitted.report.numbers["total_inertia"] == pytest.approx(sum(ca["inertias"]), abs=1e-8)
    assert fitted.subreddits.sort("subreddit")[names].to_numpy() == pytest.approx(columns * signs, abs=1e-7)
    assert fitted.videos[names].to_numpy() == pytest.approx(rows[:7] * signs, abs=1e-7)
    assert projected.videos[names].to_numpy() == pytest.approx(rows * signs, abs=1e-7)


def test_greenacre_s_published_inertias(real_data):
    smoke = ytlean.scale(real_data / "matrices/greenacre_smoke.csv", **WHOLE_TABLE)
    assert smoke.report.numbers["inertias"] == pytest.approx([0.074759, 0.010017, 0.000414], abs=5e-7)


@pytest.mark.parametrize(("shape", "density"), [((3000, 150), 0.05), ((400, 300), 0.5), ((150, 3000), 0.05)])
def test_every_solver_agrees_with_a_dense_decomposition(shape, density):
    random = np.random.default_rng(0)
    table = random.random(shape) * (random.random(shape) < density)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    shares = table / table.sum()
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    left, values, _ = np.linalg.svd((shares - expected) / np.sqrt(expected), full_matrices=False)
    rows = (left * values / np.sqrt(shares.sum(axis=1))[:, None])[:, :4]
    found = correspondence_analysis(sparse.csr_array(table))
    assert found.inertias == pytest.approx(values[:4] ** 2)
    assert found.rows == pytest.approx(rows * np.sign((rows * found.rows).sum(axis=0)), abs=1e-4)


def test_the_order_in_which_a_row_s_cells_are_stored_does_not_matter():
    cells = sparse.csr_array(np.random.default_rng(0).poisson(1, (2000, 40)).astype(float))
    backwards = np.lexsort((-cells.indices, cells.tocoo().row))
    jumbled = sparse.csr_array((cells.data[backwards], cells.indices[backwards], cells.indptr))
    assert correspondence_analysis(jumbled).rows == pytest.approx(correspondence_analysis(cells).rows)
    assert (jumbled != cells).nnz == 0


def test_a_large_table_stays_sparse():
    random, size = np.random.default_rng(0), 20_000
    rows = np.repeat(np.arange(size), 5)
    group = np.where(random.random(len(rows)) < 0.9, rows % 5, random.integers(5, size=len(rows)))
    columns = np.r_[group + 5 * random.integers(size // 5, size=len(rows)), np.arange(size)]
    cells = sparse.csr_array((np.ones(len(columns)), (np.r_[rows, np.arange(size)], columns)))
    tracemalloc.start()
    correspondence_analysis(cells)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size * size * 8 / 100


def posts(*cells):
    return pl.DataFrame([(*cell, 1.0)[:3] for cell in cells], ["video_id", "subreddit", "weight"], orient="row")


def test_a_cell_is_the_log_of_one_plus_the_summed_scores():
    matrix = build_matrix(posts(("v", "b", 3.0), ("v", "a", 1.0), ("v", "b", 4.0)))
    assert matrix.cells.toarray() == pytest.approx(np.log([[2, 8]]))
    assert matrix.posts.toarray().tolist() == [[1, 2]]


def test_thresholds_repeat_until_stable_and_the_largest_part_is_kept():
    chain = ["3b", "3c", "4c", "4d", "5d"]
    cells = [*(video + name for video in "12" for name in "abe"), *chain, "8x", "8y", "9x", "9y"]
    pruned = prune(build_matrix(posts(*cells)), min_subreddits=2, min_videos=2)
    assert pruned.videos.to_list() == ["1", "2", "8", "9"]
    assert largest_component(pruned).subreddits.to_list() == ["a", "b", "e"]


def test_the_axis_follows_the_seeds_and_ignores_a_stray_one():
    random = np.random.default_rng(0)
    sides = np.repeat([-1, 1], 10)
    coordinates = random.normal(0, 0.2, (20, 4))
    coordinates[:, 2] -= sides
    coordinates[0, 3] = 15
    axis = find_axis(coordinates, sides, "seeds")
    assert axis[2] < -0.97
    assert angle_to_first_dimension(axis) > 85
    assert measure_separation(coordinates[:, :3], sides).p_value < 0.005


def test_the_permutation_test_is_exact_with_few_seeds_and_holds_its_level():
    few = measure_separation(np.array([[-2.0], [-1], [1], [2]]), np.array([-1, -1, 1, 1]))
    assert (few.p_value, few.testable, few.separated) == (pytest.approx(2 / 6), False, True)
    random, sides = np.random.default_rng(0), np.repeat([-1, 1], 8)
    p_values = [measure_separation(random.normal(size=(16, 4)), sides).p_value for _ in range(200)]
    assert 0.02 <= np.mean(np.array(p_values) <= 0.05) <= 0.09
