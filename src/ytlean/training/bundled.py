"""The bundled models' recipes: `teacher`, `default` and `fast`."""

import math
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np
import polars as pl
import torch

from ytlean.core.leanings import class_order
from ytlean.core.progress import note
from ytlean.models.heads import Heads
from ytlean.training.distil import load_teachers, with_teachers
from ytlean.training.examples import Examples, make_examples
from ytlean.training.job import Fitted, Job
from ytlean.training.loop import Schedule, fit
from ytlean.training.networks import MeanPooledEncoder
from ytlean.training.ngram_network import NgramNetwork
from ytlean.training.splits import has_target
from ytlean.training.vocabulary import fit_tokenizer
from ytlean.training.weighting import thin_large_channels, weigh_labels

TEACHER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
TEACHER_SCHEDULE = Schedule(epochs=1, batch_size=64, learning_rate=1e-4, weight_decay=0.01, clip=1.0)
TEACHER_FROZEN_LAYERS = 3

STUDENT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STUDENT_SCHEDULE = Schedule(epochs=2, batch_size=128, learning_rate=3e-4, weight_decay=0.01, clip=1.0)
STUDENT_LAYERS = 4
STUDENT_NEW_WORDS = 20_000

NGRAM_SCHEDULE = Schedule(epochs=3, batch_size=512, learning_rate=0.04)
HIDDEN_LAYER_SCHEDULE = Schedule(epochs=2, batch_size=2048, learning_rate=0.025)

TITLE_TOKENS = 48
METADATA_TOKENS = 128
SCORE_LEVELS = 7
# A small data set gets smaller batches, down to the second number, to make about this many steps an epoch.
WANTED_STEPS, SMALLEST_BATCH = 100, 8


def heads_for(rows: pl.DataFrame) -> Heads:
    """Give the model a head for each kind of label in the data."""
    levels: tuple[float, ...] = ()
    if "ideology" in rows.columns:
        values = rows["ideology"].drop_nulls().to_numpy()
        levels = tuple(np.linspace(values.min(), values.max(), SCORE_LEVELS).tolist())
    classes = class_order(rows["label"].drop_nulls().unique()) if "label" in rows.columns else ()
    return Heads(gate="political" in rows.columns, levels=levels, classes=classes)


class _Lessons:
    """A job's examples, with its teachers' labels blended in."""

    def __init__(self, job: Job) -> None:
        self.job, self.heads, self.fields = job, heads_for(job.train), job.settings.fields or ("title",)
        self.teachers = load_teachers(job.settings.teachers, self.heads)
        if not self.teachers and (unlabelled := job.train.filter(~has_target(job.train)).height):
            note(f"Left out {unlabelled:,} row(s) with no label. A --teacher could label them.")
        self.valid = make_examples(weigh_labels(job.valid), self.heads, self.fields).labelled()
        self.details: dict[str, object] = {"teachers": [teacher.label for teacher in self.teachers]}

    def _examples(self, rows: pl.DataFrame) -> Examples:
        examples = make_examples(rows, self.heads, self.fields)
        return with_teachers(examples, rows, self.teachers, cache=self.job.checkpoints).labelled()

    @cached_property
    def train(self) -> Examples:
        return self._examples(weigh_labels(self.job.train))

    def fit(self, name: str, network: NgramNetwork | MeanPooledEncoder, train: Examples, schedule: Schedule) -> None:
        history = fit(network, train, self.valid, schedule, checkpoints=self.job.checkpoints)
        self.details[name] = asdict(schedule) | {"validation_losses": history.valid_losses}

    def ngrams(self, *, alone: bool) -> NgramNetwork:
        """Fit the n-grams. Beside an encoder they keep their own schedule, since the user's is meant for that."""
        train, settings = self.train, self.job.settings
        # A hidden layer adds nothing to an encoder, and with no teacher it tells the classes apart less well.
        hidden = alone and bool(self.teachers)
        schedule = _sized(HIDDEN_LAYER_SCHEDULE if hidden else NGRAM_SCHEDULE, train)
        torch.manual_seed(settings.seed)
        network = NgramNetwork(train.texts, self.heads.width, hidden=hidden)
        self.fit(
            "ngram_schedule",
            network,
            train,
            settings.schedule(schedule) if alone else replace(schedule, seed=settings.seed),
        )
        return network

    def encoder(
        self, name: str, schedule: Schedule, *, layers: int | None, frozen: int = 0, new_words: int = 0
    ) -> MeanPooledEncoder:
        settings = self.job.settings
        train = self.train if self.teachers else self._examples(thin_large_channels(self.job.train, seed=settings.seed))
        # The recipe's depths suit its own encoder; another is kept whole unless the user says otherwise.
        layers, frozen = (settings.layers, 0) if settings.encoder or settings.layers else (layers, frozen)
        self.details["encoder"] = name = settings.encoder or name
        torch.manual_seed(settings.seed)
        network = MeanPooledEncoder(
            name,
            self.heads.width,
            max_tokens=settings.max_tokens or (TITLE_TOKENS if self.fields == ("title",) else METADATA_TOKENS),
            layers=range(layers) if layers else None,
            frozen_layers=frozen,
        )
        if new_words:
            network.tokenizer = fit_tokenizer(network.encoder, network.tokenizer, train.texts, limit=new_words)
        self.fit("schedule", network, train, settings.schedule(_sized(schedule, train)))
        return network

    def fitted(self, *networks: NgramNetwork | MeanPooledEncoder) -> Fitted:
        return Fitted(self.heads, self.fields, networks, quantise=True, details=self.details)


def _sized(schedule: Schedule, train: Examples) -> Schedule:
    return replace(
        schedule, batch_size=min(schedule.batch_size, max(math.ceil(len(train) / WANTED_STEPS), SMALLEST_BATCH))
    )


def teacher(job: Job) -> Fitted:
    """A base-size transformer mixed with n-grams: the most accurate, and slow enough to be worth distilling."""
    lessons = _Lessons(job)
    encoder = lessons.encoder(TEACHER_ENCODER, TEACHER_SCHEDULE, layers=None, frozen=TEACHER_FROZEN_LAYERS)
    return lessons.fitted(encoder, lessons.ngrams(alone=False))


def default(job: Job) -> Fitted:
    """A small transformer mixed with n-grams."""
    lessons = _Lessons(job)
    encoder = lessons.encoder(STUDENT_ENCODER, STUDENT_SCHEDULE, layers=STUDENT_LAYERS, new_words=STUDENT_NEW_WORDS)
    return lessons.fitted(encoder, lessons.ngrams(alone=False))


def fast(job: Job) -> Fitted:
    """N-grams alone."""
    lessons = _Lessons(job)
    return lessons.fitted(lessons.ngrams(alone=True))
