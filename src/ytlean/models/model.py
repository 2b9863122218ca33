"""A loaded model: videos in, score columns out."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ytlean.core.leanings import STATUSES, probability_column
from ytlean.core.threads import map_on_cores
from ytlean.models.calibration import Estimates
from ytlean.models.encoder import EncoderMember
from ytlean.models.folder import Record
from ytlean.models.heads import Floats
from ytlean.models.language import is_foreign
from ytlean.models.ngrams import NgramMember
from ytlean.models.text import context_text, passages
from ytlean.models.words import Words

MEMBER_KINDS: dict[str, type[EncoderMember] | type[NgramMember]] = {"encoder": EncoderMember, "ngrams": NgramMember}
GATE_THRESHOLD = 0.5
# Keeps the n-gram arrays within the processor's cache.
SLICE_ROWS = 8192
# What YouTube and its exports show in place of the title of a video that is gone.
_PLACEHOLDER = r"^(\[?(Private|Deleted) video\]?|https?://\S+)$"


@dataclass(frozen=True)
class Reading:
    """Each member's raw outputs for some videos, and what was noticed of their text."""

    outputs: list[Floats]
    blank: NDArray[np.bool_]
    foreign: NDArray[np.bool_]


class Model:
    """Scores frames whose columns have the names in `fields`. Safe to share between threads."""

    def __init__(self, record: Record, folder: Path) -> None:
        self.record, self.folder = record, folder
        self.heads, self.fields, self.context = record.heads, record.fields, record.context
        self.label = f"{record.name} {record.version}"
        self._members = [MEMBER_KINDS[member.kind](folder / member.folder) for member in record.members]
        self.has_encoder = any(member.kind == "encoder" for member in record.members)
        self._shares = [np.array(member.shares, np.float32)[:, None] for member in record.members]

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every field that it can use: the `fields` that it needs, then those that it takes as context."""
        return (*self.fields, *(context.field for context in self.context))

    @property
    def schema(self) -> pl.Schema:
        """The columns that `score` returns."""
        numbers = dict.fromkeys(("political", "ideology", "ideology_low", "ideology_high"), pl.Float64)
        classes = dict.fromkeys(map(probability_column, self.heads.classes), pl.Float64)
        return pl.Schema({"status": pl.String, **numbers, "leaning": pl.String, **classes, "model": pl.String})

    @property
    def chunk_rows(self) -> int:
        """How many rows to score between two reports of progress."""
        return SLICE_ROWS if self.has_encoder else 16 * SLICE_ROWS

    def reading(self, fields: tuple[str, ...]) -> "Model":
        """Give the same model, reading other fields in place of its own."""
        other = copy(self)
        other.fields = fields
        return other

    def without_context(self, name: str) -> "Model":
        """Give the same model, under another name, reading its own fields alone."""
        other = copy(self)
        other.context, other.label = (), f"{name} {self.record.version}"
        return other

    def slices(self, videos: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Cut a frame into pieces of a size to read at once."""
        return videos.iter_slices(SLICE_ROWS // 16 if "transcript" in self.fields else SLICE_ROWS)

    def read(self, videos: pl.DataFrame) -> Reading:
        """Run every member on one slice, averaging over each video's passages."""
        rows, texts = passages(videos, self.fields)
        words = Words(texts)
        outputs = [member.outputs(texts, words) for member in self._members]
        blank = words.counts == 0
        blank[blank] = [
            not any(map(str.isprintable, "".join(text.split()))) for text in texts.gather(np.flatnonzero(blank))
        ]
        foreign = is_foreign(words) if self.record.english_only else np.zeros_like(blank)
        if len(texts) == videos.height:
            return Reading(outputs, blank, foreign)
        counts = np.bincount(rows.to_numpy())

        def mean(values: NDArray[np.generic]) -> Floats:
            return (np.add.reduceat(values.astype(np.float32), counts.cumsum() - counts, axis=-1) / counts).astype(
                np.float32
            )

        return Reading([mean(member) for member in outputs], mean(blank) == 1, mean(foreign) > 0.5)

    def mix(self, reading: Reading) -> Floats:
        """Average the members' outputs."""
        first, *others = (share * member for share, member in zip(self._shares, reading.outputs, strict=True))
        return sum(others, first)

    def read_context(self, texts: pl.Series) -> tuple[Floats, NDArray[np.bool_]]:
        """Give the outputs for a context field's texts, and mark those that it can read."""
        # A channel's name comes again with each of its videos.
        distinct = texts.unique(maintain_order=True)
        reading = self.read(distinct.to_frame(self.fields[0]))
        rows = texts.replace_strict(distinct, np.arange(len(distinct))).to_numpy()
        return self.mix(reading)[:, rows], ~(reading.blank | reading.foreign)[rows]

    def score(self, videos: pl.DataFrame, *, fill_all: bool = False) -> pl.DataFrame:
        """Give one row a video. A boolean `available` column marks the videos that YouTube no longer shows."""
        videos = videos.select(name for name in (*self.inputs, "available") if name in videos.columns)
        if context := [context_text(videos[own.field]) for own in self.context if own.field in videos.columns]:
            videos = videos.with_columns(context)
        # Finding repeats costs more than the n-grams do, but far less than a network.
        distinct = videos.unique(maintain_order=True) if self.has_encoder else videos
        work, slices = partial(self._score_slice, fill_all=fill_all), list(self.slices(distinct))
        # An encoder fills the cores by itself.
        parts = list(map(work, slices)) if self.has_encoder else map_on_cores(work, slices)
        scores = pl.concat(parts, rechunk=False) if parts else pl.DataFrame(schema=self.schema)
        if distinct.height == videos.height:
            return scores
        return scores[
            videos.join(distinct.with_row_index("row"), on=videos.columns, nulls_equal=True, maintain_order="left")[
                "row"
            ]
        ]

    def _score_slice(self, videos: pl.DataFrame, fill_all: bool) -> pl.DataFrame:
        reading = self.read(videos)
        outputs = self.mix(reading)
        for context in self.context:
            if context.field in videos.columns:
                own, readable = self.read_context(videos[context.field])
                shares, usual = np.array([context.shares, context.usual], np.float32)[:, :, None]
                outputs += shares * (own - usual) * readable
        estimates = self.record.calibration.apply(outputs, self.heads)
        status = _statuses(videos, reading, estimates)
        gated = (status == STATUSES.index("ok")) | (status == STATUSES.index("not_political"))
        placed = ~reading.blank if fill_all else status == STATUSES.index("ok")

        def column(values: Floats | None, shown: NDArray[np.bool_] = placed) -> pl.Series:
            if values is None:
                return pl.Series([None], dtype=pl.Float64).new_from_index(0, len(shown))
            return pl.Series(np.where(shown, values.astype(np.float64).round(6), np.nan), nan_to_null=True)

        classes = [] if estimates.classes is None else list(estimates.classes)
        best = np.full(len(status), len(classes)) if estimates.classes is None else estimates.classes.argmax(axis=0)
        columns = [
            pl.Series(STATUSES).gather(status),
            column(estimates.political, placed | gated),
            *map(column, (estimates.ideology, estimates.low, estimates.high)),
            pl.Series([*self.heads.classes, None], dtype=pl.String).gather(np.where(placed, best, len(classes))),
            *map(column, classes),
            pl.Series([self.label]).new_from_index(0, len(status)),
        ]
        return pl.DataFrame(dict(zip(self.schema, columns, strict=True)))


def _statuses(videos: pl.DataFrame, reading: Reading, estimates: Estimates) -> NDArray[np.uint32]:
    """Give each video's position in `STATUSES`; a later reason overrides an earlier one."""
    status = np.full(videos.height, STATUSES.index("ok"), np.uint32)
    if estimates.political is not None:
        status[estimates.political < GATE_THRESHOLD] = STATUSES.index("not_political")
    status[reading.foreign] = STATUSES.index("unsupported_language")
    status[reading.blank] = STATUSES.index("no_text")
    if "title" in videos.columns:
        placeholder = videos["title"].cast(pl.String).str.contains(_PLACEHOLDER)
        status[placeholder.fill_null(False).to_numpy()] = STATUSES.index("unavailable")
    if "available" in videos.columns:
        status[reading.blank & ~videos["available"].fill_null(True).to_numpy()] = STATUSES.index("unavailable")
    return status
