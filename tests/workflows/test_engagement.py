import numpy as np
import polars as pl
import pytest
from keyword_models import keyword_model

import ytlean
from ytlean import InputError


@pytest.fixture(scope="module")
def videos():
    """Simulated: comments per view are 0.002 (1 + ideology squared), and the share of likes falls to the right."""
    random = np.random.default_rng(0)
    score, views = random.uniform(-2, 2, 2000), np.exp(random.normal(11, 1, 2000)).astype(int)
    reactions = random.binomial(views, 0.03)
    likes = random.binomial(reactions, 0.8 - 0.05 * score)
    return pl.DataFrame(
        {
            "video_id": [f"video{number}" for number in range(2000)],
            "ideology": score,
            "viewCount": views,
            "likeCount": likes,
            "dislikeCount": reactions - likes,
            "commentCount": random.binomial(views, 0.002 * (1 + score**2)),
        }
    )


def test_the_four_curves_recover_the_truth(videos):
    report, x = ytlean.engagement(videos), pl.col("ideology")
    truths = {
        "like_share": 0.8 - 0.05 * x,
        "reactions_per_view": pl.lit(0.03),
        "comments_per_view": 0.002 * (1 + x**2),
        "log_views": pl.lit(11),
    }
    for name, truth in truths.items():
        curve = report.table.filter(measure=name)
        assert curve.select((pl.col("fit") / truth - 1).abs().max()).item() < 0.02, name
        assert (curve["low"] < curve["high"]).all()
    assert "comments per view are higher at both ends" in report.summary
    assert "the share of likes is higher at the left end and lower at the right end" in report.summary


def test_hidden_counts_are_left_out_and_never_read_as_zero(videos):
    hidden = videos.with_columns(pl.when(pl.int_range(pl.len()) % 2 == 0).then("commentCount"))
    whole = ytlean.engagement(videos.gather_every(2)).numbers["measures"]["comments_per_view"]
    assert ytlean.engagement(hidden).numbers["measures"]["comments_per_view"] == whole


@pytest.mark.parametrize("dislikes", [None, 0, -1])
def test_without_dislikes_the_report_names_what_cannot_be_computed(videos, dislikes, caplog):
    report = ytlean.engagement(videos.with_columns(dislikeCount=dislikes))
    measures = report.numbers["measures"]
    for name in ("like_share", "reactions_per_view"):
        assert (measures[name]["curve"], measures[name]["unavailable"]) == (None, "no video has a count of dislikes")
        assert name in caplog.text
    assert measures["likes_per_view"]["videos"] == 2000
    assert any(
        "Likes and dislikes per view cannot be computed" in getattr(block, "text", "") for block in report.blocks
    )


def test_an_impossible_count_does_not_bend_the_curve(videos):
    damaged = videos.with_columns(videos["viewCount"].clone().scatter([0, 1], [1, 0]))
    numbers = ytlean.engagement(damaged).numbers
    assert numbers["impossible_counts"] == 2
    assert max(row["fit"] for row in numbers["measures"]["reactions_per_view"]["curve"]) < 0.031


def test_a_model_with_only_classes_gives_means_by_class(tmp_path):
    videos = pl.DataFrame({"title": ["union", "climate", "tax", "border"], "views": 100, "comments": [1, 3, 5, 7]})
    report = ytlean.engagement(videos, model=keyword_model(tmp_path, regression=None, classes=("Labour", "Tory")))
    assert report.table.filter(measure="comments_per_view")["mean"].to_list() == pytest.approx([0.02, 0.06])
    assert "Labour" in report.to_html()


def test_human_labels_correct_the_curvature(videos):
    noise = np.random.default_rng(1).normal(0, 0.2, videos.height)
    shrunk = videos.with_columns(ideology=0.6 * pl.col("ideology") + noise)
    labels = videos.select("video_id", placement="ideology").head(300)
    row = (
        ytlean.engagement(shrunk, labels=labels)
        .tables["corrected"]
        .row(by_predicate=pl.col("quantity") == "comments_per_view: curvature", named=True)
    )
    assert row["corrected_low"] < 0.002 < row["corrected_high"] < row["naive_low"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda videos: videos.head(3), "more than 10 points"),
        (lambda videos: videos.with_columns(ideology=1.0), "different scores"),
        (lambda videos: videos.select("ideology"), "no counts"),
        (lambda videos: videos.with_columns(status=pl.lit("not_political")), "nothing to fit"),
    ],
)
def test_tiny_or_constant_input_is_refused(videos, change, message):
    with pytest.raises(InputError, match=message):
        ytlean.engagement(change(videos))


def test_a_terminal_gets_the_ends_and_a_pipe_the_curves(cli, tmp_path, monkeypatch):
    scores = np.linspace(-2, 2, 60)
    pl.DataFrame({"ideology": scores, "views": 10_000, "comments": np.arange(60) % 7 + 20}).write_csv(
        tmp_path / "v.csv"
    )
    assert cli("engagement", tmp_path / "v.csv").out.startswith("measure,ideology,fit")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = cli("engagement", tmp_path / "v.csv").out
    assert "Left" in shown and "0.23%" in shown
