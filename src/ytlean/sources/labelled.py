"""Tables of videos with known answers, as `train` and `evaluate` read them."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import polars as pl

from ytlean.core.columns import check_roles, find_column
from ytlean.core.errors import InputError
from ytlean.sources.tables import Source, iter_table
from ytlean.sources.values import as_boolean, as_text, standardise

Tables: TypeAlias = "Source | Sequence[Source]"

SPLITS = pl.Enum(["train", "valid", "test"])
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_NO_CLASS = ("", ".", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL")


def _trimmed(name: str) -> str:
    """Drop the zeros of `1.0` and the full stop of `Left.`, but not that of `U.S.`."""
    return re.sub(r"(?<=\d)[.,]0+$", "", re.sub(r"^([^.]+)\.$", r"\1", name.strip())).rstrip()


def class_key(name: str) -> str:
    """Reduce a class's name to what counts: `Far-left` and `far_left.` are one class, and so are 1 and 1.0."""
    return re.sub(r"(?<=[^\W\d])[\s_-]+", "", _trimmed(unicodedata.normalize("NFKC", name))).casefold()


def as_names(names: str | Sequence[str] | None, option: str) -> tuple[str, ...]:
    """Read an option's list, given as a list or with commas."""
    listed = [name.strip() for name in (names.split(",") if isinstance(names, str) else map(str, names or ()))]
    if "" in listed or len(set(map(class_key, listed))) < len(listed):
        raise InputError(f"{option} has an empty or repeated name: {', '.join(listed)}.")
    return tuple(listed)


def as_classes(labels: pl.Series, names: Sequence[str] = ()) -> pl.Series:
    """Spell each class one way: by `names` if given, which also stand for the codes from 0, or else as most rows do."""
    spellings = {str(code): name for code, name in enumerate(names)} | {class_key(name): name for name in names}
    counts = labels.drop_nulls().alias("label").value_counts().sort("count", "label", descending=[True, False])
    renamed = {}
    for label in counts["label"]:
        if label.strip() in _NO_CLASS:
            continue
        if names and class_key(label) not in spellings:
            raise InputError(
                f"The label {label[:60]!r} is not among --classes, nor one of their codes (0 to {len(names) - 1})."
            )
        renamed[label] = spellings.setdefault(class_key(label), _trimmed(label))
    return labels.replace_strict(renamed, default=None, return_dtype=pl.String)


def _as_splits(values: pl.Series) -> pl.Series:
    words = as_text(values).str.strip_chars().str.to_lowercase().fill_null("")
    splits = words.replace_strict(_SPLIT_WORDS, default=None, return_dtype=SPLITS)
    if splits.has_nulls():
        raise InputError(
            f"The split column holds {words.filter(splits.is_null())[0][:60]!r}. "
            "Give every row train, valid or test, or rename the column."
        )
    return splits


def _with_channels(rows: pl.DataFrame) -> pl.DataFrame:
    """Know a channel by its name where its id is missing, and leave no `channel_id` column if none is known."""
    if "channel_id" not in rows.columns:
        rows = rows.with_columns(channel_id=pl.lit(None, pl.String))
    if "channel_title" in rows.columns and rows["channel_id"].has_nulls():
        namesake = pl.when(pl.col("channel_title").is_not_null()).then(pl.col("channel_id").min().over("channel_title"))
        rows = rows.with_columns(channel_id=pl.coalesce("channel_id", namesake, "channel_title"))
    return rows if rows["channel_id"].is_not_null().any() else rows.drop("channel_id")


def _read_one(
    source: Source, columns: Mapping[str, str], required: Sequence[str], optional: Sequence[str], targets: Sequence[str]
) -> Iterable[pl.DataFrame]:
    for chunk in iter_table(source, columns=columns):
        if not any(find_column(chunk.columns, role, columns) for role in targets if role != "political"):
            raise InputError(
                "No label column (classes) or ideology column (numbers) was found. The columns are: "
                f"{', '.join(repr(name[:40]) for name in chunk.columns[:30])}. "
                "Name one with --column label=NAME or --column ideology=NAME."
            )
        # A column that the user named for one role plays no other: `--column ideology=label` leaves no classes.
        roles = [role for role in (*optional, *targets) if role in columns or role not in columns.values()]
        rows = standardise(chunk, columns=columns, required=required, optional=roles)
        readers = {"label": as_text, "political": as_boolean, "split": _as_splits}
        yield rows.with_columns(read(rows[role]).alias(role) for role, read in readers.items() if role in rows.columns)


def read_labelled(
    data: Tables,
    *,
    required: Sequence[str],
    optional: Sequence[str],
    targets: Sequence[str],
    columns: Mapping[str, str] | None = None,
    classes: Sequence[str] = (),
) -> pl.DataFrame:
    """Read these roles from one or more tables, with `channel_id` and `split` where the data has them.

    Several files that are named for their parts, such as train.csv and test.csv, give the split.
    """
    check_roles(columns, also=("political", "split"))
    sources = list(data) if isinstance(data, list | tuple) else [data]
    if not sources:
        raise InputError("Name at least one table of labelled videos.")
    stems = [
        Path(source).name.split(".")[0].lower() if isinstance(source, str | os.PathLike) else "" for source in sources
    ]
    named_by_part = len(sources) > 1 and all(stem in _SPLIT_WORDS for stem in stems)
    chunks = []
    for source, stem in zip(sources, stems, strict=True):
        for chunk in _read_one(
            source, columns or {}, required, [*optional, "channel_id", "channel_title", "split"], targets
        ):
            chunks.append(chunk.with_columns(split=pl.lit(_SPLIT_WORDS[stem], SPLITS)) if named_by_part else chunk)
    rows = _with_channels(pl.concat(chunks, how="diagonal"))
    if "split" in rows.columns and rows["split"].has_nulls():
        raise InputError("Some of the tables have a split column and some do not. Give it to all or to none.")
    return rows.with_columns(as_classes(rows["label"], classes)) if "label" in rows.columns else rows
