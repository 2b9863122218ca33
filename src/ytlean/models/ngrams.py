"""Models of hashed words: a table of weights, summed over each text, and a small layer that reads the sums."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from ytlean.models.heads import Floats
from ytlean.models.words import NGRAMS_PER_WORD, Keys, Vocabulary, Words

TABLE_FILE = "ngrams.safetensors"
LAYER_FILE = "layer.safetensors"
# Small enough that BLAS keeps each product to one thread.
_BLOCK_ROWS = 64


def save_table(path: Path, keys: Keys, weights: Floats, bias: Floats) -> None:
    """Store one row of weights a key, as 8-bit integers with a scale for each row. Row 0 must be zeros."""
    scales = np.maximum(np.abs(weights).max(axis=1) / 127, 1e-6).astype(np.float16)
    rounded = np.round(weights / scales[:, None]).clip(-127, 127).astype(np.int8)
    path.write_bytes(save({"keys": keys, "weights": rounded, "scales": scales, "bias": bias}))


class WeightTable:
    """A table that `save_table` wrote."""

    def __init__(self, path: Path) -> None:
        stored = load_file(path)
        self.vocabulary = Vocabulary(stored["keys"])
        self.weights = stored["weights"] * stored["scales"].astype(np.float32)[:, None]
        self.bias = stored["bias"]

    def totals(self, keys: Keys, offsets: NDArray[np.int64]) -> Floats:
        """Sum the weights of each run of keys, giving one column a run."""
        from scipy.sparse import csr_array

        rows = self.vocabulary.rows(keys)
        shape = (len(offsets) - 1, len(self.weights))
        counts = csr_array((np.ones(len(rows), np.float32), rows, offsets.astype(np.int32)), shape=shape)
        return np.ascontiguousarray((counts @ self.weights).T)


class NgramMember:
    """The n-gram part of a model."""

    def __init__(self, folder: Path) -> None:
        self.table = WeightTable(folder / TABLE_FILE)
        self.layer = load_file(folder / LAYER_FILE) if (folder / LAYER_FILE).exists() else None

    def outputs(self, texts: pl.Series, words: Words) -> Floats:
        """Give the raw outputs, one column a text."""
        totals = self.table.totals(words.ngram_keys(), words.offsets * NGRAMS_PER_WORD)
        totals /= np.sqrt(np.maximum(words.counts, 1), dtype=np.float32)
        totals += self.table.bias[:, None]
        return totals if self.layer is None else _through_layer(totals, **self.layer)


def _through_layer(totals: Floats, inner: Floats, inner_bias: Floats, outer: Floats) -> Floats:
    """Add to the first totals what a hidden layer makes of them all, such as who is attacked and by whom."""
    width, count = totals.shape
    # In single precision, a title's rounding would depend on its place in the block.
    padded = np.zeros((width, count + -count % _BLOCK_ROWS), np.float64)
    padded[:, :count] = totals
    hidden = inner @ padded.reshape(width, -1, _BLOCK_ROWS).swapaxes(0, 1)
    # Adding the bias after the maximum, through `outer`, saves a pass over the units.
    floor = -inner_bias.astype(np.float64)[:, None]
    added = outer @ np.maximum(hidden, floor, out=hidden) - outer @ floor
    return totals[: len(outer)] + added.swapaxes(0, 1).reshape(len(outer), -1)[:, :count].astype(np.float32)
