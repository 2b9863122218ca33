"""Run `channels`, `diet` and `engagement` on the research data, and redraw the pictures in their docs.

Usage: python benchmarks/application_figures.py --data DIR
"""

import argparse
from pathlib import Path

import polars as pl
import vl_convert
from measure import print_table

import ytlean
from ytlean.reports import drawing
from ytlean.reports.report import Report

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def draw(report: Report, figure: str, name: str) -> None:
    svg = drawing.to_svg(drawing.build_spec(report.figures[figure]))
    # Thousands of dots are smaller as pixels.
    content = vl_convert.svg_to_png(svg, scale=1) if name.endswith(".png") else svg.encode()
    (IMAGES / name).write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The research data.")
    parser.add_argument("--reports", type=Path, help="A folder in which to save the whole reports too.")
    options = parser.parse_args()
    data = options.data
    IMAGES.mkdir(parents=True, exist_ok=True)

    unseen = pl.read_parquet(data / "videos.parquet").filter(split="test").drop("label")
    ratings = pl.read_parquet(data / "channel_ratings.parquet").filter(scheme="allsides2022")
    news = ytlean.channels(unseen.join(ratings, on="channel_id", how="semi"), ratings=ratings, model="default-title")
    draw(news, "means", "channels-means.svg")
    draw(news, "box-plots", "channels-box-plots.svg")
    draw(news, "class-shares", "channels-class-shares.svg")

    trails = pl.read_parquet(data / "panels" / "bot_trails.parquet")
    bots = ytlean.diet(trails, columns={"party": "ideology"})
    draw(bots, "by-party", "diet-bots-by-party.svg")
    draw(bots, "by-respondent", "diet-bots-by-respondent.svg")
    one_bot = ytlean.diet(trails.filter(run="right_set_0"))
    draw(one_bot, "pull", "diet-pull.svg")
    people = ytlean.diet(data / "panels" / "liu_experiment_watches.parquet", min_videos=3)
    draw(people, "by-party", "diet-people-by-party.svg")

    counts = ytlean.engagement(unseen.drop_nulls("views"))
    draw(counts, "engagement", "engagement.png")

    reports = {
        "channels": news,
        "diet-bots": bots,
        "diet-one-bot": one_bot,
        "diet-people": people,
        "engagement": counts,
    }
    print_table(["Report", "Finding"], [(name, report.summary) for name, report in reports.items()])
    if options.reports:
        for name, report in reports.items():
            report.save(options.reports / f"{name}.html")


if __name__ == "__main__":
    main()
