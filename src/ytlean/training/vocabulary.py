"""Fit a pretrained tokenizer to the data, so that a small network has fewer tokens to read.

Common words that it cuts into pieces, such as names, get tokens of their own.
"""

import json
from typing import Any

import polars as pl
import torch
from tokenizers import Tokenizer, models, trainers

from ytlean.models.text import passages

MIN_COUNT = 20
COUNTED_TEXTS = 1_000_000
# With this many texts, a network soon learns to do without the tokens that mark their start and end.
TEXTS_TO_DROP_MARKERS = 250_000


def _common_words(tokenizer: Tokenizer, texts: pl.DataFrame) -> list[str]:
    """Give the words as `tokenizer` finds them, the commonest first."""
    counter = Tokenizer(models.WordLevel())
    counter.normalizer, counter.pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    trainer = trainers.WordLevelTrainer(vocab_size=COUNTED_TEXTS, min_frequency=MIN_COUNT, show_progress=False)
    sample = passages(texts.gather_every(-(-texts.height // COUNTED_TEXTS)), texts.columns)
    counter.train_from_iterator(sample["text"].to_list(), trainer)
    ranks = counter.get_vocab()
    return sorted(ranks, key=ranks.__getitem__)


def fit_tokenizer(encoder: Any, tokenizer: Tokenizer, texts: pl.DataFrame, *, limit: int) -> Tokenizer:  # noqa: ANN401
    """Give a WordPiece tokenizer up to `limit` new words, each starting as the mean of its pieces' vectors."""
    if not isinstance(tokenizer.model, models.WordPiece):
        return tokenizer
    known = tokenizer.get_vocab()
    words = [word for word in _common_words(tokenizer, texts) if word not in known][:limit]
    table = encoder.get_input_embeddings()
    vectors = table.weight.detach()
    means = [vectors[[piece.id for piece in tokenizer.model.tokenize(word)]].mean(0, keepdim=True) for word in words]
    grown = torch.nn.Embedding.from_pretrained(
        torch.cat([vectors, *means]), freeze=False, padding_idx=table.padding_idx
    )
    encoder.set_input_embeddings(grown)
    settings = json.loads(tokenizer.to_str())
    settings["model"]["vocab"] |= {word: index for index, word in enumerate(words, len(vectors))}
    if texts.height >= TEXTS_TO_DROP_MARKERS:
        settings["post_processor"] = None
    return Tokenizer.from_str(json.dumps(settings))
