"""`score`: titles, files, frames or URLs to scores."""

import os
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ytlean.core.atomic import check_not_input
from ytlean.core.columns import check_roles, find_column, require_column
from ytlean.core.errors import InputError
from ytlean.core.executor import open_executor
from ytlean.core.output import check_table_path, write_table
from ytlean.core.progress import note, track, warn
from ytlean.models.explain import describe, word_effects
from ytlean.models.load import BUNDLED_NAMES, ModelSource, load_model
from ytlean.models.model import Model
from ytlean.sources.stacking import shared_names
from ytlean.sources.values import standardise
from ytlean.sources.visits import availability
from ytlean.workflows.score_inputs import Columns, Stream, open_inputs

CLUSTER_CHUNKS_IN_FLIGHT, LOCAL_CHUNKS_IN_FLIGHT = 64, 2


@dataclass(frozen=True)
class _Scorer:
    """Adds the score columns to a chunk of an input's own rows, here or on a cluster's worker."""

    model: ModelSource
    fill_all: bool
    explain: bool
    columns: Columns

    def __call__(self, chunk: pl.DataFrame) -> pl.DataFrame:
        model = _for_columns(load_model(self.model), chunk.columns, self.columns)
        videos = _model_fields(chunk, model, self.columns)
        scores = model.score(videos, fill_all=self.fill_all)
        if self.explain:
            scores.insert_column(scores.width - 1, describe(word_effects(model, videos, scores)))
        return _making_room(chunk, scores.columns).hstack(scores)


def _for_columns(model: Model, names: list[str], columns: Columns) -> Model:
    """Let a model read captions that come with none of its own fields."""
    has_own = any(find_column(names, field, columns) for field in model.fields)
    return model if has_own or not find_column(names, "transcript", columns) else model.reading(("transcript",))


def _model_fields(chunk: pl.DataFrame, model: Model, columns: Columns) -> pl.DataFrame:
    """Pick the columns that the model reads, under the names it knows."""
    found = {field: name for field in model.inputs if (name := find_column(chunk.columns, field, columns))}
    if found.keys().isdisjoint(model.fields):
        if find_column(chunk.columns, "video_id", columns) or find_column(chunk.columns, "url", columns):
            raise InputError(
                f"The input has ids or URLs but no {model.fields[0]} column. Add --fetch to ask YouTube, "
                f"or name the column with --column {model.fields[0]}=NAME. The columns are: {', '.join(chunk.columns)}."
            )
        require_column(chunk.columns, model.fields[0], columns)
    for field in {own.field for own in model.context}.intersection(found).difference(columns or ()):
        # A JSON record's `channel` may be a whole object, which the title can be scored without.
        if chunk.schema[found[field]].is_nested() and chunk.schema[found[field]] != pl.List(pl.String):
            del found[field]
    return standardise(chunk, columns=found, required=list(found)).with_columns(availability(chunk))


def _making_room(rows: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Keep an input column that has one of these names as `input_<name>`."""
    renamed = {}
    for name in set(rows.columns).intersection(names):
        renamed[name] = f"input_{name}"
        while renamed[name] in rows.columns:
            renamed[name] = f"input_{renamed[name]}"
    return rows.rename(renamed) if renamed else rows


def _with_fetched(chunk: pl.DataFrame, fields: tuple[str, ...], columns: Columns) -> pl.DataFrame:
    """Fill the model's fields from YouTube, for rows that have an id or a URL in place of a title."""
    from ytlean.core.ids import video_id
    from ytlean.workflows.fetch import fill_missing

    known = standardise(chunk, columns=columns, optional=("video_id", *fields))
    if "video_id" not in known.columns and "title" in known.columns:
        linked = pl.Series([title and video_id(title) for title in known["title"]], dtype=pl.String).replace("", None)
        known = known.with_columns(video_id=linked, title=pl.when(linked.is_null()).then("title"))
        chunk = chunk.with_columns(video_id=linked)
    if "video_id" not in known.columns:
        return chunk
    filled = fill_missing(known.with_columns(availability(chunk)))
    # Every chunk needs the same columns, whether or not YouTube was asked about it.
    defaults = dict.fromkeys(fields) | {"available": True}
    filled = filled.with_columns(**{name: pl.lit(value) for name, value in defaults.items() if name not in filled})
    texts = [filled[field].alias(find_column(chunk.columns, field, columns) or field) for field in fields]
    return _making_room(chunk, ["available"]).with_columns(*texts, filled["available"])


def _scored(scorer: _Scorer, chunks: Iterable[pl.DataFrame], cluster: str | None) -> Iterator[pl.DataFrame]:
    """Score on a cluster, or else on threads, while this one reads and writes."""
    in_flight = CLUSTER_CHUNKS_IN_FLIGHT if cluster else LOCAL_CHUNKS_IN_FLIGHT
    with open_executor(cluster=cluster) if cluster else ThreadPoolExecutor(in_flight) as executor:
        pending: deque[Future[pl.DataFrame]] = deque()
        for chunk in chunks:
            pending.append(executor.submit(scorer, chunk))
            if len(pending) >= in_flight:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _with_shared_columns(chunks: Iterable[pl.DataFrame], last: Callable[[str], bool]) -> Iterator[pl.DataFrame]:
    """Give several inputs' rows one set of columns. That is known only at the end, so the rows wait on disk."""
    with tempfile.TemporaryDirectory(prefix="ytlean-") as folder:
        parts, empties = [], []
        for position, chunk in enumerate(chunks):
            parts.append(Path(folder, f"{position}.arrow"))
            chunk.write_ipc(parts[-1], compression="lz4")
            empties.append(chunk.clear())
        renames = shared_names(list(dict.fromkeys(tuple(empty.columns) for empty in empties)))

        def renamed(chunk: pl.DataFrame) -> pl.DataFrame:
            return chunk.rename(renames[tuple(chunk.columns)])

        try:
            shared = pl.concat(map(renamed, empties), how="diagonal_relaxed")
            shared = shared.select(sorted(shared.columns, key=last))
            for part in parts:
                yield pl.concat([shared, renamed(pl.read_ipc(part.read_bytes()))], how="diagonal_relaxed")
        except (pl.exceptions.SchemaError, pl.exceptions.InvalidOperationError) as error:
            raise InputError(f"The inputs' columns do not fit together ({error}). Score them one at a time.") from error


def _chunks(streams: list[Stream], model: Model, columns: Columns, fetch: bool) -> Iterator[pl.DataFrame]:
    for stream in streams:
        for position, chunk in enumerate(stream.chunks()):
            if not (position or fetch) and _for_columns(model, chunk.columns, columns) is not model:
                warn("The input has no titles, so its transcripts are scored. The model was not tested on speech.")
            for part in chunk.iter_slices(model.chunk_rows) if chunk.height else [chunk]:
                yield _with_fetched(part, model.inputs, columns) if fetch else part


def score_stream(
    inputs: Any,  # noqa: ANN401
    *,
    model: ModelSource = "default",
    all: bool = False,
    explain: bool = False,
    columns: Columns = None,
    fetch: bool = False,
    cluster: str | None = None,
) -> Iterator[pl.DataFrame]:
    """Yield `score`'s rows a chunk at a time, in memory that does not grow with the input."""
    check_roles(columns)
    loaded = load_model(model)
    streams = open_inputs(inputs, columns)
    scorer = _Scorer(model if model in BUNDLED_NAMES else loaded.folder, all, explain, columns)
    chunks = _chunks(streams, loaded, columns, fetch)
    sizes = [stream.rows for stream in streams]
    total = None if None in sizes else sum(filter(None, sizes))
    # Only n-grams are quick enough to wait on reading and writing, and to be waited for after Ctrl-C.
    is_quick = not (loaded.has_encoder or fetch or explain)
    overlap = is_quick and pl.thread_pool_size() > 1 and (total is None or total > loaded.chunk_rows)
    statuses: Counter[str] = Counter()

    def scored() -> Iterator[pl.DataFrame]:
        with track("Scoring", total) as advance:
            for chunk in _scored(scorer, chunks, cluster) if cluster or overlap else map(scorer, chunks):
                statuses.update(dict(chunk["status"].value_counts().iter_rows()))
                advance(chunk.height)
                yield chunk

    added = {*loaded.schema, "explanation"}
    yield from scored() if len(streams) == 1 else _with_shared_columns(scored(), added.__contains__)
    if statuses.total() != statuses["ok"] and statuses.total() > 1:
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        note(f"{statuses.total():,} rows: {counts}.")


def score(
    inputs: Any,  # noqa: ANN401
    *,
    model: ModelSource = "default",
    all: bool = False,
    explain: bool = False,
    columns: Columns = None,
    fetch: bool = False,
    cluster: str | None = None,
    output: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """Place videos on the left-right spectrum: one row for each input row, in order, its own columns first.

    Args:
        inputs: A title, a list of titles, a polars or pandas frame, one or more paths, or YouTube URLs or ids.
        model: `default`, `fast`, either with `-title` to read nothing but titles, or a model folder.
        all: Fill the leaning columns for every row that has text, whatever its `status`.
        explain: Add `explanation`, the words that moved the score most.
        columns: The input's own names for roles, such as `{"title": "headline"}`.
        fetch: Ask YouTube for the titles of rows that have only an id or a URL.
        cluster: The address of a Dask scheduler to score on.
        output: A file to write the result to as well.
    """
    if output is not None:
        check_table_path(output)
        check_not_input(output, inputs)
    chunks = score_stream(inputs, model=model, all=all, explain=explain, columns=columns, fetch=fetch, cluster=cluster)
    scores = pl.concat(chunks, how="diagonal_relaxed", rechunk=False)
    if output is not None:
        write_table(scores, output)
    return scores
