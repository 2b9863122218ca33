"""Train one large encoder on the corpus's labels, and store its outputs for every title. It wants a GPU."""

import argparse
from pathlib import Path

import polars as pl
import torch

from ytlean.training.bundled import TITLE_TOKENS, heads_for
from ytlean.training.examples import make_examples
from ytlean.training.loop import Schedule, fit, make_accelerator, predict
from ytlean.training.networks import MeanPooledEncoder
from ytlean.training.teachers import write_teacher_table
from ytlean.training.weighting import thin_large_channels, weigh_labels

EPOCHS = 2
BATCH_SIZE = 256
LABELLING_BATCH_SIZE = 1024
FIELDS = ("title",)


def teach(corpus: pl.DataFrame, encoder: str, *, learning_rate: float, checkpoints: Path, output: Path) -> None:
    train, valid = corpus.filter(split="train"), corpus.filter(split="valid")
    heads = heads_for(train)
    torch.manual_seed(0)
    network = MeanPooledEncoder(encoder, heads.width, max_tokens=TITLE_TOKENS, dropout=True)
    fit(
        network,
        make_examples(thin_large_channels(train, seed=0), heads, FIELDS).labelled(),
        make_examples(weigh_labels(valid), heads, FIELDS),
        Schedule(EPOCHS, BATCH_SIZE, learning_rate, weight_decay=0.01, clip=1.0),
        checkpoints=checkpoints,
        # Overconfidence raises the validation loss, but averaging and calibration undo it.
        keep_best=False,
    )
    accelerator = make_accelerator()
    with accelerator.autocast():
        everything = make_examples(corpus, heads, FIELDS)
        outputs = predict(network.to(accelerator.device), everything, batch_size=LABELLING_BATCH_SIZE)
    write_teacher_table(output, corpus["title"], outputs, heads=heads, label=encoder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=pl.read_parquet, help="the table that corpus.py wrote")
    parser.add_argument("encoder")
    parser.add_argument("--learning-rate", type=float, required=True)
    parser.add_argument("--checkpoints", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    teach(**vars(parser.parse_args()))
