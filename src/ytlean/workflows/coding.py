"""Coding sheets: drawing a blind sample for people to judge, saving their answers and reading them back."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from ytlean.analysis.coding_samples import sample_pairs, sample_videos
from ytlean.analysis.matching import ITEM, find_items
from ytlean.core.columns import check_roles, find_column
from ytlean.core.errors import InputError
from ytlean.core.ids import watch_url
from ytlean.core.output import check_table_path, write_table
from ytlean.core.progress import note, warn
from ytlean.sources.judgements import (
    NOT_IDEOLOGICAL,
    NOT_POLITICAL,
    PLACEMENTS,
    QUESTIONS,
    ROLES,
    Sources,
    read_pairs,
    read_placements,
)
from ytlean.sources.tables import Source, read_table
from ytlean.sources.values import as_text
from ytlean.workflows.scored_videos import (
    details_of,
    only_videos,
    present_columns,
    read_rows,
    require_chosen,
    require_spread,
    scored_videos,
    source_name,
    video_columns,
    with_details,
)

__all__ = ["ANSWERS", "draw_sheet", "read_pairs", "read_placements", "read_sheet", "save_answer", "with_labels"]

PathLike = str | os.PathLike[str]
MAX_SHEET_ROWS = 100_000
ANSWERS = {"placement": (*PLACEMENTS, NOT_POLITICAL), "answer": ("a", "b", NOT_IDEOLOGICAL)}
_EMPTY = pl.lit(None, pl.String)


def _shown(videos: pl.DataFrame) -> pl.DataFrame:
    # A link also survives the spreadsheets that take an id beginning with "-" for a formula.
    is_youtube = pl.col("video_id").str.contains(r"^[\w-]{11}$")
    return videos.select("video_id", "title", "item", url=pl.when(is_youtube).then(watch_url("") + pl.col("video_id")))


def _pair_sheet(videos: pl.DataFrame, size: int, generator: np.random.Generator) -> pl.DataFrame:
    pairs = sample_pairs(videos["ideology"].to_numpy(), size, generator)
    a, b = _shown(videos[pairs[:, 0]]), _shown(videos[pairs[:, 1]])
    questions = generator.permutation(np.resize(QUESTIONS, len(pairs)))
    return pl.select(
        video_a=a["item"], video_b=b["item"], title_a=a["title"], title_b=b["title"], url_a=a["url"], url_b=b["url"],
        coder=_EMPTY, question=pl.Series(questions), answer=_EMPTY,
    )  # fmt: skip


def draw_sheet(
    scores: Source,
    *,
    kind: str = "videos",
    size: int = 200,
    seed: int = 0,
    videos: "Source | None" = None,
    model: str = "default",
    columns: Mapping[str, str] | None = None,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """Draw a stratified sample for coders, with no score or channel on it and in random order.

    Args:
        scores: Scored videos, or videos to score. Only those with a score are drawn.
        kind: `videos` to place on the seven-point scale, or `pairs` to compare.
        size: The number of rows.
        seed: The same seed draws the same sheet.
        videos: Titles by video id, for scores that lack them.
        model: The model for videos that have no scores yet.
        columns: Column names by role.
        output: A new file to write. An existing one may hold answers, so it is never replaced.
    """
    if kind not in ("videos", "pairs"):
        raise InputError(f"Cannot draw {kind!r}. Choose videos or pairs.")
    if not 1 <= size <= MAX_SHEET_ROWS or seed < 0:
        raise InputError(f"A sheet's size runs from 1 to {MAX_SHEET_ROWS:,}, and its seed from 0 up.")
    if output is not None:
        check_table_path(output)
        if os.path.lexists(Path(output).expanduser()):
            raise InputError(f"{output} exists, and may hold a coder's answers. Name a new file.")
    check_roles(columns, (*ROLES, "leaning"))
    name = source_name(scores)
    table, *others = (read_rows(source, columns=columns) for source in (scores, videos) if source is not None)
    require_chosen(video_columns(columns), [table, *others])
    pool = scored_videos(only_videos(table, name), name, model=model, columns=present_columns(columns, table))
    pool = with_details(pool, [details_of(other, columns) for other in others])
    require_spread(pool["ideology"], name)
    pool = pool.with_columns(item=ITEM).drop_nulls(["item", "ideology"]).unique("item", keep="first").sort("item")
    if pool.height < 2:
        raise InputError(f"A sheet needs two or more scored videos with a video_id or a title, and {name} has fewer.")
    generator = np.random.default_rng(seed)
    if kind == "pairs":
        sheet = _pair_sheet(pool, size, generator)
    else:
        drawn = sample_videos(pool["ideology"].to_numpy(), min(size, pool.height), generator)
        sheet = _shown(pool[drawn]).drop("item").with_columns(coder=_EMPTY, placement=_EMPTY)
    if sheet.height < size:
        warn(f"There are only {sheet.height:,} {kind} to draw, so the sheet has them all.")
    answer = sheet.columns[-1]
    note(f"Drew {sheet.height:,} {kind}. Under {answer!r}, coders write one of: {', '.join(ANSWERS[answer])}.")
    if output is not None:
        write_table(sheet, output)
    return sheet


def read_sheet(path: PathLike) -> pl.DataFrame:
    """Read a sheet as text, with null for empty cells. It has a `placement` column if of videos, else `answer`."""
    sheet = pl.DataFrame([as_text(column).replace("", None) for column in read_table(path)])
    roles = (*ANSWERS, "coder")
    sheet = sheet.rename({name: role for role in roles if (name := find_column(sheet.columns, role))})
    if not set(ANSWERS) & set(sheet.columns):
        raise InputError(f"{path} is not a coding sheet. Draw one with: ytlean validate SCORES --draw videos -o FILE")
    return sheet if "coder" in sheet.columns else sheet.with_columns(coder=_EMPTY)


def _require_one_tab(path: PathLike) -> None:
    import fastexcel

    if Path(path).suffix.lower() == ".xlsx" and len(fastexcel.read_excel(Path(path).expanduser()).sheet_names) > 1:
        raise InputError(f"Saving an answer would drop the other tabs of {path}. Save the sheet alone, as CSV.")


def save_answer(path: PathLike, row: int, answer: str | None, *, coder: str | None = None) -> None:
    """Write one of `ANSWERS` into a sheet's `row`, counted from zero. None takes the answer back."""
    sheet = read_sheet(path)
    _require_one_tab(path)
    column = next(name for name in ANSWERS if name in sheet.columns)
    if answer is not None and answer not in ANSWERS[column]:
        raise InputError(f"{answer!r} is not an answer. Choose from: {', '.join(ANSWERS[column])}.")
    if not 0 <= row < sheet.height:
        raise InputError(f"{path} has no row {row}. Its {sheet.height:,} rows are counted from zero.")
    changes = {column: answer} | ({"coder": coder} if coder else {})
    write_table(sheet.with_columns(sheet[name].clone().scatter(row, value) for name, value in changes.items()), path)


def with_labels(
    frame: pl.DataFrame, labels: Sources, *, columns: Mapping[str, str] | None = None, center: float | None = None
) -> pl.DataFrame:
    """Add `human`, the coders' mean placement, and `excluded`, true where half or more of them said "not political".

    `frame` has its columns named by role, and keeps its rows and their order.
    """
    videos = frame.select(role if role in frame.columns else _EMPTY.alias(role) for role in ("video_id", "title"))
    answers = read_placements(labels, columns=columns, center=center)
    answers = answers.with_columns(item=find_items(answers, videos))
    lost = answers.filter(pl.col("item").is_null()).select(ITEM).to_series()
    if len(lost) == answers.height:
        raise InputError(
            f"No labelled video, such as {lost[0]!r}, is in the data. Both need the same video_id or title."
        )
    if len(lost):
        warn(f"Left out {lost.n_unique():,} labelled video(s) that are not in the data, such as {lost[0]!r}.")
    excluded = pl.col("placement").is_null().mean() >= 0.5
    verdicts = answers.group_by("item").agg(human=pl.when(~excluded).then(pl.mean("placement")), excluded=excluded)
    matched = videos.select(item=ITEM).join(verdicts, on="item", how="left", maintain_order="left")
    return frame.with_columns(matched["human"], matched["excluded"].fill_null(False))
