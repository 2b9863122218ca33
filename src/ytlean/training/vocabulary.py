"""Whole tokens for the data's own words, such as names, which a pretrained tokenizer cuts into pieces.

A small network then needs no layers to put a name together, and has fewer tokens to read.
"""

import json
from typing import Any

import polars as pl
import torch
from tokenizers import Tokenizer, models, trainers

MIN_COUNT = 20
COUNTED_TEXTS = 1_000_000


def _common_words(tokenizer: Tokenizer, texts: pl.Series) -> list[str]:
    """Give the words as `tokenizer` finds them, the commonest first."""
    counter = Tokenizer(models.WordLevel())
    counter.normalizer, counter.pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    trainer = trainers.WordLevelTrainer(vocab_size=COUNTED_TEXTS, min_frequency=MIN_COUNT, show_progress=False)
    counter.train_from_iterator(texts.gather_every(-(-len(texts) // COUNTED_TEXTS)).to_list(), trainer)
    ranks = counter.get_vocab()
    return sorted(ranks, key=ranks.__getitem__)


def add_words(encoder: Any, tokenizer: Tokenizer, texts: pl.Series, *, limit: int) -> Tokenizer:  # noqa: ANN401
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
    return Tokenizer.from_str(json.dumps(settings))
