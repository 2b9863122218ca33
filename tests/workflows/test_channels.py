import io
import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from keyword_models import keyword_model
from keyword_models import keywords as keywords
from youtube_server import CHANNEL
from youtube_server import youtube as youtube

import ytlean
from ytlean import InputError

TITLES = pl.DataFrame(
    {
        "Channel": ["Worker"] * 4 + ["Patriot"] * 3 + ["Kitchen"],
        "Video Title": ["union", "union", "climate", "recipe", "border", "tax", "border", "recipe"],
    }
)


def by_channel(report):
    return {row["channel"]: row for row in report.numbers["channels"]}


def simulated(means, sizes, seed=0):
    channel = np.repeat(np.arange(len(means)), sizes)
    scores = np.random.default_rng(seed).normal(np.array(means)[channel], 0.5)
    return pl.DataFrame({"channel_title": [f"c{number}" for number in channel], "ideology": scores})


def test_titles_are_scored_and_the_gate_keeps_cooking_out(keywords):
    rows = by_channel(ytlean.channels(TITLES, model=keywords))
    assert rows["Worker"]["mean"] == pytest.approx(-5 / 3, abs=0.05)
    assert rows["Patriot"]["mean"] == pytest.approx(5 / 3, abs=0.05)
    assert rows["Worker"]["political_share"] == 0.75
    assert (rows["Kitchen"]["political_videos"], rows["Kitchen"]["mean"]) == (0, None)


def test_a_scored_file_gives_the_same_numbers_on_the_command_line(keywords, cli, tmp_path):
    ytlean.score(TITLES, model=keywords, all=True, output=tmp_path / "scores.csv")
    expected = ytlean.channels(TITLES.to_pandas(), model=keywords)
    assert cli("channels", tmp_path / "scores.csv", "-o", tmp_path / "x.json").code == 0
    assert json.loads((tmp_path / "x.json").read_text()) == expected.numbers
    piped = pl.read_csv(io.StringIO(cli("channels", tmp_path / "scores.csv").out))
    assert piped["channel"].to_list() == expected.table["channel"].to_list()


def test_fewer_videos_give_a_wider_interval_even_if_they_agree():
    twins = pl.DataFrame({"channel_title": "twins", "ideology": [0.4, 0.4]})
    rows = by_channel(ytlean.channels(pl.concat([simulated([0.4] * 3, [1, 10, 200]), twins])))
    widths = [rows[name]["mean_high"] - rows[name]["mean_low"] for name in ("c0", "twins", "c1", "c2")]
    assert widths == sorted(widths, reverse=True)
    assert rows["twins"]["mean_low"] < 0 < rows["c2"]["mean_low"]


def test_the_three_most_viewed_large_channels_of_each_rating_are_featured():
    videos = simulated([-1] * 10 + [1] * 10, [50] * 9 + [49] + [50] * 10)
    videos = videos.with_columns(views=pl.col("channel_title").str.slice(1).cast(pl.Int64) + 1)
    ratings = pl.DataFrame({"channel": [f"c{number}" for number in range(20)], "bias": ["Left"] * 10 + ["Right"] * 10})
    table = ytlean.channels(videos, ratings=ratings, columns={"label": "bias"}).table
    assert set(table.filter("featured")["channel"]) == {"c6", "c7", "c8", "c17", "c18", "c19"}
    with pytest.raises(InputError, match="several different ratings"):
        ytlean.channels(videos, ratings=pl.DataFrame({"channel": "c1", "label": ["Left", "Right"]}))


def test_drift_and_telling_videos():
    scores = np.linspace(-1, 1, 25)
    dates = [date(2020, 1, 1) + timedelta(days=30.4375 * month) for month in range(25)]
    videos = pl.DataFrame(
        {"channel": "Mover", "title": [f"t{n}" for n in range(25)], "ideology": scores, "date": dates}
    )
    numbers = ytlean.channels(videos).numbers
    assert numbers["channels"][0]["drift"] == pytest.approx(1, abs=0.01)
    assert [row["title"] for row in numbers["telling_videos"]] == ["t0", "t1", "t2", "t12", "t22", "t23", "t24"]


def test_channels_are_known_by_id_and_no_row_vanishes():
    videos = pl.DataFrame(
        [
            ("v1", "A", "News", -1), ("v1", "A", "News", -1), ("v2", "A", "News", -1), ("v3", "A", "Old name", -1),
            ("v4", None, "Old name", -1), ("v5", "B", "News", 1), ("v6", None, None, 0),
        ],
        schema=["video_id", "channel_id", "channel_title", "ideology"],
        orient="row",
    )  # fmt: skip
    report = ytlean.channels(videos)
    assert report.table.select("channel", "videos").rows() == [("News (A)", 4), ("News (B)", 1)]
    assert report.tables["rows"]["count"].sum() == videos.height


def test_scored_and_unscored_inputs_are_not_mixed(keywords):
    with pytest.raises(InputError, match=r"except for 8 title.*union"):
        ytlean.channels([TITLES, ytlean.score(TITLES, model=keywords)])


def test_a_historys_ads_music_and_posts_are_not_a_channels_videos(keywords, samples):
    report = ytlean.channels(samples / "takeout/takeout-en.zip", model=keywords)
    assert sum(report.numbers[name] for name in ("videos", "repeats", "no_channel")) == 4
    assert report.numbers["not_videos"] > 0


def test_classes_in_any_spelling_are_one_class():
    row = ytlean.channels(pl.DataFrame({"channel": "A", "leaning": ["left", "LEFT", "Left", "Far right"]})).table
    assert row.select("share_left", "share_far_right").row(0) == (0.75, 0.25)


def test_a_model_with_only_classes_and_no_gate(tmp_path):
    keywords = keyword_model(tmp_path, gate=False, regression=None, classes=("Labour", "Tory"))
    report = ytlean.channels(TITLES, model=keywords)
    assert by_channel(report)["Worker"]["share_labour"] == 0.75
    assert report.numbers["scoring"]["filter"] == "none"
    assert list(report.figures) == ["class-shares"]
    assert "Labour" in report.to_html()


def test_a_scale_with_no_known_centre_names_no_sides(tmp_path):
    report = ytlean.channels(TITLES, model=keyword_model(tmp_path, regression=(50.0, 10.0)))
    assert by_channel(report)["Worker"]["mean"] == pytest.approx(50 - 50 / 3, abs=0.5)
    assert "of centre" not in report.to_html()


def test_a_channel_is_fetched_only_when_asked(keywords, youtube):
    with pytest.raises(InputError, match="--fetch"):
        ytlean.channels(CHANNEL, model=keywords)
    assert not youtube.requests
    youtube.use_key()
    assert "Harborlight News Desk" in ytlean.channels(CHANNEL, model=keywords, fetch=True).table["channel"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("title\nunion\n", [], "No video names its channel"),
        ("channel,video_id\nA,Qx7mK2pLw9A\n", [], "--fetch"),
        ("channel,title\n", [], "no rows"),
        ("channel,title\nA,union\n", ["--filter", "category"], "category_id"),
        ("channel,title\nA,union\n", ["--filter", "news"], "Choose from"),
        ("channel,title\nA,union\n", ["-o", "x.docx"], ".html"),
        ("channel,title\nA,union\n", ["--figure-format", "gif"], "svg"),
    ],
)
def test_bad_input_gets_one_message(cli, keywords, tmp_path, table, options, message):
    (tmp_path / "in.csv").write_text(table)
    outcome = cli("channels", tmp_path / "in.csv", "--model", keywords, *options)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize("titles", [["union"], ["recipe"], ["union", "climate"], ["tax"] * 6])
def test_tiny_or_constant_input_claims_no_interval(keywords, titles):
    report = ytlean.channels(pl.DataFrame({"channel": "A", "title": titles}), model=keywords)
    assert report.numbers["channels"][0]["mean_low"] is None
    assert "NaN" not in report.summary + report.to_json()


@pytest.mark.parametrize(
    "own",
    [{"kind": ["news", "other", "post", "music"] * 2}, {"available": ["worldwide"] * 8}, {"status": ["ok"] * 8}],
)
def test_a_column_that_only_shares_a_name_changes_nothing(keywords, own, monkeypatch):
    monkeypatch.setattr("ytlean.workflows.political_videos.DEFAULT_MODEL", keywords)
    assert by_channel(ytlean.channels(TITLES.hstack(pl.DataFrame(own)))) == by_channel(ytlean.channels(TITLES))


def test_row_numbers_called_id_mark_no_repeats(keywords):
    files = [TITLES[:4].with_row_index("id"), TITLES[4:].with_row_index("id")]
    assert ytlean.channels(files, model=keywords).table["videos"].sum() == 8
    assert ytlean.channels(TITLES.with_columns(id=pl.lit("dQw4w9WgXcQ")), model=keywords).numbers["repeats"] == 7
