"""What a channel's name adds to a title, on the research data's unseen channels."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from measure import print_table
from sklearn.metrics import f1_score, roc_auc_score

import ytlean
from ytlean.core.leanings import SIDE


def rows(data: Path, split: str) -> Iterator[tuple[str, ...]]:
    everything = pl.read_parquet(data / "videos.parquet")
    # Videos with no channel id were split by name, so a few names are on both sides.
    trained_on = everything.filter(split="train")["channel_title"].drop_nulls().unique()
    videos = (
        everything.filter(~pl.col("channel_title").is_in(trained_on.implode()), split=split)
        .join(pl.read_parquet(data / "title_labels.parquet", columns=["title", "lean"]), on="title", how="left")
        .filter(pl.col("eval") | pl.col("lean").is_not_null())
        .select("title", "channel_title", "label", "eval", "lean")
    )
    for model in ("default-title", "default", "fast-title", "fast"):
        scores = ytlean.score(videos, model=model, all=True)
        classed, placed = scores.filter("eval"), scores.drop_nulls("lean")
        sided = classed.with_columns(side=pl.col("label").replace_strict(SIDE)).filter(pl.col("side") != 0)
        figures = (
            f1_score(classed["label"], classed["leaning"], average="macro"),
            roc_auc_score(sided["side"] > 0, sided["ideology"]),
            placed.select(pl.corr("ideology", "lean")).item(),
            placed.select(pl.col("lean").is_between("ideology_low", "ideology_high").mean()).item(),
        )
        yield f"`{model}`", *(f"{figure:.3f}" for figure in figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the research data")
    parser.add_argument("--split", default="test", choices=["valid", "test"])
    options = parser.parse_args()
    print_table(["Model", "Macro-F1", "AUC", "r", "Inside the interval"], rows(options.data, options.split))
