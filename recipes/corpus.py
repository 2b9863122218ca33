"""Gather the bundled models' training table from the research data. No test row is written."""

import argparse
import hashlib
import random
import string
from pathlib import Path

import polars as pl
from mirrored import mirrored_titles
from variations import Variations

LABELS = Path(__file__).with_name("labels")
INVENTED = Path(__file__).with_name("invented")
BEHAVIOUR = Path(__file__).parents[1] / "benchmarks" / "behaviour.tsv"
LEAN_OF_LETTER = dict(zip("ABCDEFG", range(-3, 4), strict=True))
SENTENCES_PER_DESCRIPTION = 3
VARIED_PER_CHANNEL = 300
VARIATIONS = 1_800_000
SAME_TITLE = pl.col("title").str.to_lowercase().str.replace_all(r"\W+", "").alias("key")
CHANNEL = pl.coalesce("channel_id", "channel_title")


def short_hashes(texts: pl.Series) -> pl.Series:
    return pl.Series("hash", [text and hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts])


def other_text(data: Path, videos: pl.DataFrame, held_out_ids: pl.Series) -> pl.DataFrame:
    """Headlines, Reddit titles and the first sentences of training videos' descriptions, as text alone."""
    headlines = pl.read_parquet(data / "headlines.parquet", columns=["title"])
    posts = pl.read_parquet(data / "reddit" / "posts.parquet").filter(
        ~pl.col("url").str.contains_any(held_out_ids.drop_nulls().to_list()),
        pl.col("title").str.len_chars().is_between(15, 130),
    )
    sentences = (
        videos.filter(split="train")
        .select(title=pl.col("description").str.extract_all(r"[^\n.!?]+[.!?]?").list.head(SENTENCES_PER_DESCRIPTION))
        .explode("title")
        .select(pl.col("title").str.strip_chars())
        .filter(pl.col("title").str.len_chars().is_between(30, 160), ~pl.col("title").str.contains("[/@]"))
    )
    return pl.concat([headlines, posts.select("title"), sentences]).unique().sort("title")


def invented_titles() -> pl.DataFrame:
    """Titles that a language model wrote and labelled, recased at random so that case does not give the label away."""
    files = sorted(INVENTED.glob("*.tsv"))
    rows = [line.split("\t") for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    draw, cases = random.Random(0), (str,) * 12 + (string.capwords,) * 4 + (str.capitalize,) * 3 + (str.upper,)
    return pl.DataFrame(
        [(draw.choice(cases)(title), letter != "n", LEAN_OF_LETTER.get(letter)) for letter, title in rows],
        {"title": pl.String, "political": pl.Boolean, "ideology": pl.Float64},
        orient="row",
    )


def add_own_labels(corpus: pl.DataFrame) -> pl.DataFrame:
    """Join the project's model-labelled titles and channels, which are stored by hash, to the training rows."""
    titles, channels = (pl.read_csv(LABELS / name, infer_schema=False) for name in ("titles.csv", "channels.csv"))
    training = pl.col("split") == "train"
    letter = pl.when(training, pl.col("political").is_null()).then("letter")
    return (
        corpus.with_columns(short_hashes(corpus["title"]))
        .join(titles, on="hash", how="left", maintain_order="left")
        .with_columns(short_hashes(corpus.select(CHANNEL).to_series()))
        .join(channels, on="hash", how="left", maintain_order="left")
        .with_columns(
            pl.coalesce("label", pl.when(training).then("class")),
            pl.coalesce("political", letter != "n"),
            pl.coalesce("ideology", letter.replace_strict(LEAN_OF_LETTER, default=None, return_dtype=pl.Float64)),
        )
        .drop("hash", "letter", "class")
    )


def real_and_invented(data: Path) -> pl.DataFrame:
    videos = pl.read_parquet(data / "videos.parquet")
    judged = pl.read_parquet(data / "title_labels.parquet").select("title", "split", "political", ideology="lean")
    slant = pl.read_parquet(data / "video_slant.parquet", columns=["video_id", "title"])
    unseen = pl.concat([videos.filter(pl.col("split") != "train").select("video_id", "title"), slant])
    tests = (unseen, judged.filter(pl.col("split") != "train"), pl.read_csv(BEHAVIOUR, separator="\t", quote_char=None))
    held_out = pl.concat(table.select(SAME_TITLE) for table in tests)

    # Validation keeps at most 30 class labels a channel, so that no large channel decides the calibration.
    label = pl.when((pl.col("split") == "train") | pl.col("eval")).then("label")
    context = pl.when(split="valid").then(pl.col("description", "tags"))
    titles = videos.select("title", "channel_id", "channel_title", context, "split", label).join(
        judged.cast({"ideology": pl.Float64}), on=["title", "split"], how="full", coalesce=True
    )
    extra = [mirrored_titles(), invented_titles(), other_text(data, videos, unseen["video_id"])]
    corpus = pl.concat([titles.sort("title"), *extra], how="diagonal").with_columns(pl.col("split").fill_null("train"))
    corpus = add_own_labels(corpus.unique("title", keep="first", maintain_order=True))
    train = (pl.col("split") == "train") & ~SAME_TITLE.is_in(held_out["key"].implode())
    valid = (pl.col("split") == "valid") & pl.coalesce("political", "label").is_not_null()
    return corpus.filter(train | valid, pl.col("title").str.contains(r"\w")).sample(fraction=1, shuffle=True, seed=0)


def with_variations(corpus: pl.DataFrame, count: int = VARIATIONS) -> pl.DataFrame:
    train = corpus.filter(split="train")
    under_cap = pl.col("channel_id").is_null() | (pl.int_range(pl.len()).over("channel_id") < VARIED_PER_CHANNEL)
    # Most of the slant is in political titles, but the gate needs some of the others.
    wanted = pl.col("political") | (pl.col("political").is_not_null() & (pl.int_range(pl.len()) % 2 == 0))
    variations = Variations(train.filter(wanted).filter(under_cap)["title"].to_list(), train["title"].to_list())
    varied = pl.DataFrame({"title": [variations.one() for _ in range(count)], "split": "train"})
    varied = varied.filter(
        pl.col("title").str.contains(r"\w"), ~SAME_TITLE.is_in(corpus.select(SAME_TITLE)["key"].implode())
    )
    return pl.concat([corpus, varied.unique(maintain_order=True)], how="diagonal")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the research data")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    with_variations(real_and_invented(options.data)).write_parquet(options.output)
