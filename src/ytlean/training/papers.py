"""The papers' recipes: `lai`, `polytc`, `word2vec-cnn` and `glove-lstm`."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import polars as pl
import torch

from ytlean.core.leanings import class_order
from ytlean.core.progress import note
from ytlean.models.heads import Heads
from ytlean.training.examples import Examples, make_examples
from ytlean.training.job import Fitted, Job
from ytlean.training.loop import Schedule, fit
from ytlean.training.networks import Network
from ytlean.training.paper_networks import PooledEncoder, WordCnn, WordLstm
from ytlean.training.words import starting_vectors, word_tokenizer

BERT = "google-bert/bert-base-uncased"

LAI_SCHEDULE = Schedule(epochs=3, batch_size=32, learning_rate=5e-5, weight_decay=0.01, clip=1.0)
LAI_LEARNING_RATES = (2e-5, 5e-5, 1e-4)
LAI_SEARCH_ROWS = 10_000
LAI_TOKENS = 256

POLYTC_SCHEDULE = Schedule(epochs=100, batch_size=128, learning_rate=1e-4, decay=False, patience=5)
POLYTC_HIDDEN = 512
POLYTC_TOKENS = 128

WORD_SCHEDULE = replace(POLYTC_SCHEDULE, learning_rate=1e-3)
WORD_TOKENS = 100


@dataclass(frozen=True)
class _Task:
    """A job's one target, classes or a number, encoded for the loop."""

    job: Job
    train: Examples
    valid: Examples

    @classmethod
    def of(cls, job: Job) -> "_Task":
        rows, fields = job.train, job.settings.fields or ("title",)
        if "label" in job.train.columns:
            counts = dict(job.train["label"].value_counts().sort("label").iter_rows())
            heads = Heads(classes=class_order(counts))
            weights = {name: job.train.height / (len(counts) * count) for name, count in counts.items()}
            rows = rows.with_columns(label_weight=pl.col("label").replace_strict(weights))
        else:
            scores = job.train["ideology"].to_numpy()
            heads = Heads(regression=(float(scores.mean()), float(scores.std())))
        return cls(job, make_examples(rows, heads, fields), make_examples(job.valid, heads, fields))

    def subsample(self, rows: int) -> "_Task":
        if len(self.train) <= rows:
            return self
        generator = np.random.default_rng(self.job.settings.seed)
        train, valid = (generator.permutation(len(part)) for part in (self.train, self.valid))
        return _Task(self.job, self.train.take(train[:rows]), self.valid.take(valid[: rows // 2]))

    def encoder(self, max_tokens: int, hidden: int | None = None) -> PooledEncoder:
        settings = self.job.settings
        torch.manual_seed(settings.seed)
        return PooledEncoder(
            settings.encoder or BERT,
            self.train.heads.width,
            max_tokens=settings.max_tokens or max_tokens,
            layers=settings.layers,
            hidden=hidden,
        )

    def fit(self, network: Network, schedule: Schedule, **details: object) -> Fitted:
        history = fit(network, self.train, self.valid, schedule, checkpoints=self.job.checkpoints)
        record = {"schedule": asdict(schedule), "validation_losses": history.valid_losses, **details}
        return Fitted(self.train.heads, tuple(self.train.texts.columns), (network,), details=record)


def lai(job: Job) -> Fitted:
    """Lai et al.: BERT with a regression head, at the learning rate that does best on validation data."""
    task, schedule = _Task.of(job), job.settings.schedule(LAI_SCHEDULE)
    trial = task.subsample(job.settings.search_rows or LAI_SEARCH_ROWS)
    losses = {}
    for rate in () if job.settings.learning_rate else LAI_LEARNING_RATES:
        note(f"Trying learning rate {rate:g} on {len(trial.train):,} rows.")
        tried = trial.fit(trial.encoder(LAI_TOKENS), replace(schedule, learning_rate=rate))
        losses[rate] = min(tried.details["validation_losses"])
    if losses:
        schedule = replace(schedule, learning_rate=min(losses, key=losses.__getitem__))
        note(f"Chose learning rate {schedule.learning_rate:g}.")
    # If the search used every row, the winner's checkpoint is found and nothing is trained twice.
    search = [{"learning_rate": rate, "validation_loss": loss} for rate, loss in losses.items()]
    return task.fit(task.encoder(LAI_TOKENS), schedule, encoder=job.settings.encoder or BERT, search=search)


def polytc(job: Job) -> Fitted:
    """AlDahoul et al.: BERT under two dense layers, with class weights and early stopping."""
    task = _Task.of(job)
    network = task.encoder(POLYTC_TOKENS, hidden=POLYTC_HIDDEN)
    return task.fit(network, job.settings.schedule(POLYTC_SCHEDULE), encoder=job.settings.encoder or BERT)


def _word_recipe(job: Job, architecture: type[WordCnn | WordLstm], *, vocabulary: int, width: int) -> Fitted:
    task, settings = _Task.of(job), job.settings
    embeddings, width = settings.embeddings or "fine-tuned", settings.width or width
    tokenizer = word_tokenizer(task.train.texts, size=vocabulary, max_tokens=settings.max_tokens or WORD_TOKENS)
    vectors = starting_vectors(tokenizer.get_vocab(), settings.vectors, seed=settings.seed)
    torch.manual_seed(settings.seed)
    network = architecture(tokenizer, vectors, task.train.heads.width, width=width, frozen=embeddings == "frozen")
    return task.fit(network, settings.schedule(WORD_SCHEDULE), embeddings=embeddings, width=width, words=len(vectors))


def word2vec_cnn(job: Job) -> Fitted:
    """PoLYTC's convolutional baseline."""
    return _word_recipe(job, WordCnn, vocabulary=700_000, width=64)


def glove_lstm(job: Job) -> Fitted:
    """PoLYTC's recurrent baseline."""
    return _word_recipe(job, WordLstm, vocabulary=50_000, width=32)
