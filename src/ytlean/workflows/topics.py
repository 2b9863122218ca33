"""`topics`: what videos at each place on the scale talk about."""

import os
from collections.abc import Mapping, Sequence

import polars as pl

from ytlean.analysis.channels import name_channels
from ytlean.analysis.matching import ITEM_OR_ROW
from ytlean.analysis.selection import count_statuses
from ytlean.analysis.topic_words import make_bags
from ytlean.analysis.topics import find_topics
from ytlean.core.atomic import check_distinct, check_not_input
from ytlean.core.columns import check_roles
from ytlean.core.errors import InputError
from ytlean.core.extras import require
from ytlean.core.output import check_table_path, write_table
from ytlean.core.progress import note, warn
from ytlean.reports.report import check_report_path
from ytlean.reports.topics import TopicReport, topics_report
from ytlean.sources.tables import Source
from ytlean.sources.values import standardise
from ytlean.workflows.saved_columns import is_video
from ytlean.workflows.scored_videos import read_rows, require_spread, scored_videos, scoring_of, source_name

PathLike = str | os.PathLike[str]
TEXTS = ("transcript", "title", "description")
MAX_TOPICS, MAX_WORDS = 100, 10_000


def _texts(table: pl.DataFrame, text: str | None, columns: Mapping[str, str] | None) -> pl.Series:
    """Take the transcripts if there are any, since a model fitted to a mix of long and short texts splits by length."""
    found = standardise(table, columns=columns, required=[text] if text else [], optional=[] if text else TEXTS)
    for column in found:
        if (texts := column.str.strip_chars().replace("", None)).count():
            return texts
    raise InputError(
        f"The input has no {text or 'transcript or title'} text. Name its column with --column transcript=NAME. "
        f"The columns are: {', '.join(map(repr, table.columns[:30]))}."
    )


def topics(
    data: Source,
    *,
    topics: int = 10,
    text: str | None = None,
    stop_words: str | Sequence[str] = (),
    max_words: int = 5_000,
    model: str = "default",
    columns: Mapping[str, str] | None = None,
    shares: PathLike | None = None,
    output: PathLike | None = None,
) -> TopicReport:
    """Fit a structural topic model with ideology as the prevalence covariate.

    Args:
        data: Videos with transcripts or titles. They are scored if need be.
        topics: The number of topics.
        text: `transcript`, `title` or `description`. By default, the first of those that the data has.
        stop_words: Words to ignore, besides the commonest English ones.
        max_words: The size of the vocabulary.
        model: The model for videos that have no scores yet.
        columns: Column names by role.
        shares: A file for each input row's topic shares.
        output: A file for the report (.html), its numbers (.json) or its table of topics.
    """
    require("topics", "topica", "Stemmer")
    check_report_path(output)
    check_not_input(output, data)
    check_roles(columns)
    if shares is not None:
        check_table_path(shares)
        check_not_input(shares, data)
        check_distinct(output, shares)
    if text not in (None, *TEXTS):
        raise InputError(f"Cannot model {text!r}. Choose from {', '.join(TEXTS)}, or add --column transcript={text}.")
    if not (2 <= topics <= MAX_TOPICS and 1 <= max_words <= MAX_WORDS):
        raise InputError(f"Ask for 2 to {MAX_TOPICS} topics, and a vocabulary of {MAX_WORDS:,} words at most.")
    name, table = source_name(data), read_rows(data, columns=columns)
    texts = _texts(table, text, columns)
    videos = name_channels(scored_videos(table, name, model=model, columns=columns))
    require_spread(videos["ideology"], name)

    watched = is_video(table).alias("is_video")
    status = (
        pl.when(~watched).then(pl.lit("not_video"))
        .when(pl.col("text").is_null()).then(pl.lit("no_text"))
        .when(pl.col("ideology").is_null()).then(pl.lit("no_score"))
        .when(~pl.struct("item", "text", watched).is_first_distinct()).then(pl.lit("repeat"))
    )  # fmt: skip
    videos = videos.with_row_index("row", 1).with_columns(item=ITEM_OR_ROW, text=texts)
    videos = videos.with_columns(status=status, title=pl.coalesce("title", pl.col("text").str.slice(0, 140)))
    usable = videos.filter(pl.col("status").is_null())
    ignored = [stop_words] if isinstance(stop_words, str) else stop_words
    found = find_topics(
        usable, make_bags(usable["text"], usable["channel"], stop_words=ignored, max_words=max_words), topics
    )

    outcome = pl.when(pl.col("topic_1").is_null()).then(pl.lit("no_known_words")).otherwise(pl.lit("ok"))
    rows = videos.select("row", "video_id", "title", "ideology", "status")
    rows = rows.join(found.shares, on="row", how="left", maintain_order="left").with_columns(
        pl.col("status").fill_null(outcome)
    )
    counts = count_statuses(rows)
    note(f"Modelled the {texts.name}s. Rows: {', '.join(f'{count:,} {status}' for status, count in counts.items())}.")
    if not found.model.converged:
        warn(f"The fit was still changing after {len(found.model.bound)} iterations. Fewer topics may settle.")
    report = topics_report(found, rows, counts, texts.name, scoring_of(usable))
    if shares is not None:
        write_table(rows, shares)
    if output is not None:
        report.save(output)
    return report
