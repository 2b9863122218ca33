"""The n-gram model, in a form the training loop can fit."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from safetensors.numpy import save
from torch import Tensor, nn

from ytlean.models.ngrams import LAYER_FILE, TABLE_FILE, save_table
from ytlean.models.text import passages
from ytlean.models.words import NGRAMS_PER_WORD, Vocabulary, Words
from ytlean.training.networks import Network

MAX_NGRAMS = 250_000
MIN_COUNT = 2
COUNTED_ROWS = 1_000_000
ADAM_EPSILON = 1e-5
# Columns beyond the outputs, which only the hidden layer reads.
FREE_COLUMNS = 10
HIDDEN_UNITS = 128
LAYER_RATE_FACTOR = 0.15


class NgramNetwork(Network):
    """Weights for each common word, stem, word pair and word shape, scaled by its inverse frequency."""

    rarity: Tensor

    def __init__(self, texts: pl.DataFrame, outputs: int, *, hidden: bool = False) -> None:
        super().__init__()
        sample = texts.gather_every(-(-texts.height // COUNTED_ROWS))
        found = [Words(passages(part, texts.columns)["text"]).ngram_keys() for part in sample.iter_slices(10_000)]
        keys, counts = np.unique(np.concatenate(found), return_counts=True)
        common = np.argsort(-counts, kind="stable")[: min(MAX_NGRAMS, (counts >= MIN_COUNT).sum())]
        self.vocabulary = Vocabulary(np.concatenate([np.zeros(1, np.uint32), keys[common]]))
        rarity = np.concatenate([[0], np.log1p(sample.height / counts[common])])
        self.register_buffer("rarity", torch.tensor(rarity / max(rarity.max(), 1), dtype=torch.float32))
        width = outputs + FREE_COLUMNS * hidden
        self.table = nn.Parameter(torch.zeros(len(rarity), width))
        self.bias = nn.Parameter(torch.zeros(width))
        self.hidden = hidden
        if hidden:
            self.inner = nn.Linear(width, HIDDEN_UNITS)
            self.outer = nn.Linear(HIDDEN_UNITS, outputs, bias=False)

    def tokenise(self, texts: pl.Series) -> Sequence[Sequence[int]]:
        """Give each text's rows of the table."""
        words = Words(texts)
        rows, offsets = self.vocabulary.rows(words.ngram_keys()).tolist(), words.offsets * NGRAMS_PER_WORD
        return [rows[start:end] for start, end in pairwise(offsets)]

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Give the raw outputs."""
        totals = nn.functional.embedding_bag(ids, self.table, mode="sum", per_sample_weights=self.rarity[ids])
        totals = totals / (mask.sum(1, keepdim=True) / NGRAMS_PER_WORD).clamp(min=1).sqrt() + self.bias
        if not self.hidden:
            return totals
        return totals[:, : self.outer.out_features] + self.outer(self.inner(totals).relu())

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """Keep Adam from giving a rare n-gram as large a step as a common one."""
        groups = [
            {"params": [self.table], "lr": learning_rate, "eps": ADAM_EPSILON},
            {"params": [self.bias], "lr": learning_rate},
        ]
        if self.hidden:
            layer = [*self.inner.parameters(), self.outer.weight]
            groups.append({"params": layer, "lr": learning_rate * LAYER_RATE_FACTOR})
        return groups

    def export(self, folder: Path) -> None:
        """Write the weights that scoring reads."""
        weights = (self.table * self.rarity[:, None]).detach().numpy()
        save_table(folder / TABLE_FILE, self.vocabulary.keys, weights, self.bias.detach().numpy())
        if self.hidden:
            layer = {"inner": self.inner.weight, "inner_bias": self.inner.bias, "outer": self.outer.weight}
            (folder / LAYER_FILE).write_bytes(save({name: value.detach().numpy() for name, value in layer.items()}))
