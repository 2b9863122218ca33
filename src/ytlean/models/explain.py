"""Which words moved a score: each word is left out in turn, and the title scored again."""

import polars as pl

from ytlean.models.model import Model

MAX_WORDS = 40
SHOWN_WORDS = 5
SMALLEST_EFFECT = 0.05
EFFECTS = pl.List(pl.Struct({"word": pl.String, "effect": pl.Float64}))


def word_effects(model: Model, videos: pl.DataFrame, scores: pl.DataFrame) -> pl.Series:
    """Give, for each scored video, the words of its first field in order, with how far each moved `ideology`.

    For a model of a user's own classes the effect is on the chosen class's probability. Unscored videos get null.
    """
    field = next(name for name in model.fields if name in videos.columns)
    has_score = scores["ideology"].is_not_null().any()
    placed = scores["ideology" if has_score else "leaning"].is_not_null()
    if not placed.any():
        return pl.Series("words", [None] * videos.height, EFFECTS)
    words = pl.col(field).cast(pl.String).fill_null("").str.extract_all(r"\S+")
    position = pl.col("position")
    variants = (
        videos.with_row_index("row")
        .filter(placed)
        .with_columns(words=words, position=pl.int_ranges(words.list.len().clip(0, MAX_WORDS)))
        .explode("position")
        .drop_nulls("position")
        .with_columns(
            pl.concat_list(pl.col("words").list.head(position), pl.col("words").list.slice(position + 1))
            .list.join(" ")
            .alias(field),
            word=pl.col("words").list.get(position),
        )
    )
    before, after = scores[variants["row"]], model.score(variants, fill_all=True)
    if has_score or not variants.height:
        # A one-word title leaves nothing to score, so its word gets the whole score.
        effect = before["ideology"] - after["ideology"].fill_null(0)
    else:
        change = before.select("^p_.*$") - after.select("^p_.*$").fill_null(0)
        chosen = before["leaning"].replace_strict(model.heads.classes, range(len(model.heads.classes)))
        effect = change.select(pl.concat_list(pl.all()).list.get(pl.lit(chosen))).to_series()
    effects = (
        variants.select("row", "word", effect=effect.round(2)).group_by("row").agg(words=pl.struct("word", "effect"))
    )
    rows = pl.select(row=pl.int_range(videos.height, dtype=pl.UInt32))
    return rows.join(effects, on="row", how="left", maintain_order="left")["words"].cast(EFFECTS)


def describe(effects: pl.Series) -> pl.Series:
    """Put each video's strongest words in one line: `socialism (+0.62), destroys (+0.31)`."""
    lines = []
    for words in effects.to_list():
        strongest = sorted(words or [], key=lambda word: -abs(word["effect"]))[:SHOWN_WORDS]
        shown = [
            f"{word['word']} ({word['effect']:+.2f})" for word in strongest if abs(word["effect"]) >= SMALLEST_EFFECT
        ]
        lines.append(None if words is None else ", ".join(shown))
    return pl.Series("explanation", lines, pl.String)
