"""From a video's fields to the text a network reads. Training and scoring share this."""

import html
from collections.abc import Sequence

import polars as pl

FIELDS = ("title", "channel_title", "description", "tags", "transcript")
SEPARATOR = " | "
# YouTube allows 100 characters in a title. The caps bound the work on text that no network would reach.
MAX_CHARACTERS = {"title": 1_000, "channel_title": 100, "description": 2_000, "tags": 500, "transcript": 200_000}
PASSAGE_WORDS = 80
MAX_PASSAGES = 16
# Further on, a description is mostly links and appeals for money.
CONTEXT_CHARACTERS = 200

_URL = r"(?i)\b(?:https?://|www\.)\S+"
# What a column of channel names may hold in place of one.
_NOT_WORDS = r"(?i)^\W*(UC[\w-]{22}|https?://\S+|[\d\W]*|n/?a|nan|null|none|true|false|unknown|missing|deleted)\W*$"
_INVISIBLE = dict.fromkeys((0x200B, 0x200E, 0x200F, 0xFEFF))
# Entities, invisible marks, and the styled letters (bold, full-width) that titles use for emphasis.
_NEEDS_REPAIR = (
    r"&#?[0-9A-Za-z]+;|[\x{200B}\x{200E}\x{200F}\x{FEFF}"
    r"\x{0300}-\x{036F}\x{2100}-\x{214F}\x{2460}-\x{24FF}\x{FF01}-\x{FF5E}\x{1D400}-\x{1D7FF}]"
)


def clean(values: pl.Series, field: str) -> pl.Series:
    """Give one field as plain text, with an empty string where it is missing."""
    if values.dtype == pl.List:
        values = values.cast(pl.List(pl.String)).list.join(", ")
    text = values.cast(pl.String).fill_null("")
    if (text.str.len_bytes() > MAX_CHARACTERS[field]).any():
        text = text.str.head(MAX_CHARACTERS[field])
    odd = text.str.contains(_NEEDS_REPAIR).arg_true()
    if len(odd):
        repaired = pl.Series([html.unescape(value).translate(_INVISIBLE) for value in text.gather(odd)]).str.normalize(
            "NFKC"
        )
        text = text.clone().scatter(odd, repaired)
    return text.str.replace_all(_URL, " ") if field == "description" else text


def context_text(values: pl.Series) -> pl.Series:
    """Give the start of a field that is read beside the title."""
    return clean(values, values.name).str.head(CONTEXT_CHARACTERS).str.replace(_NOT_WORDS, "")


def join_fields(videos: pl.DataFrame, fields: Sequence[str]) -> pl.Series:
    """Join the cleaned fields in order, so that a video with only a title reads as just that title."""
    parts = [clean(videos[field], field) for field in fields if field in videos.columns]
    if len(parts) < 2:
        return parts[0].alias("text") if parts else pl.repeat("", videos.height, eager=True).alias("text")
    present = pl.all().str.strip_chars().replace("", None)
    return pl.DataFrame(parts).select(text=pl.concat_str(present, separator=SEPARATOR, ignore_nulls=True))["text"]


def passages(videos: pl.DataFrame, fields: Sequence[str]) -> pl.DataFrame:
    """Give each video's `row` and `text`: once, or once for each of a transcript's evenly spaced passages."""
    if "transcript" not in fields or "transcript" not in videos.columns:
        return join_fields(videos, fields).to_frame().with_row_index("row")
    pieces = clean(videos["transcript"], "transcript").str.extract_all(rf"(?:\S+\s*){{1,{PASSAGE_WORDS}}}")
    stride = (pl.len().over("row") + MAX_PASSAGES - 1) // MAX_PASSAGES
    split = (
        videos.select(field for field in fields if field in videos.columns)
        .with_columns(transcript=pl.when(pieces.list.len() > 0).then(pieces).otherwise(pl.lit([""])))
        .with_row_index("row")
        .explode("transcript")
        .filter(pl.int_range(pl.len()).over("row") % stride == 0)
    )
    return split.select("row", join_fields(split, fields))
