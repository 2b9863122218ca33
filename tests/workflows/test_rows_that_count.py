"""The analyses agree on which rows are videos, and on which spellings are one class."""

import json

import numpy as np
import polars as pl
import pytest
from keyword_models import keywords as keywords

import ytlean
from ytlean.core.leanings import LEANINGS, class_order
from ytlean.sources.labelled import read_labelled
from ytlean.workflows.coding import draw_sheet

THEMES = {"union": "strike wages picket", "border": "fence patrol crossing", "tax": "budget deficit refund"}
WATCHED = pl.DataFrame(
    {
        "video_id": [f"video{number:05}A" for number in range(60)],
        "title": [f"{word} {rest}" for word, rest in THEMES.items()] * 20,
    }
)
PLACEMENTS = WATCHED.select("video_id", placement=np.tile([-2, 2, 1, -3, 3, 0], 10)).head(30)


@pytest.fixture(params=["as downloaded", "scored first"])
def takeout(request, tmp_path, keywords):
    """The watched videos, after ten ads (of which one was also watched) and five songs, all with political titles."""

    def entry(video, title, host="www", **others):
        url, time = f"https://{host}.youtube.com/watch?v={video}", "2024-03-01T10:00:00Z"
        return {"header": "YouTube", "title": f"Watched {title}", "titleUrl": url, "time": time} | others

    advertised = [WATCHED.row(0), *((f"advert{number:04}A", "border fence") for number in range(9))]
    ads = [entry(*ad, details=[{"name": "From Google Ads"}]) for ad in advertised]
    songs = [entry(f"music{number:05}A", "border fence", "music", header="YouTube Music") for number in range(5)]
    (path := tmp_path / "watch-history.json").write_text(
        json.dumps([*ads, *songs, *(entry(*row) for row in WATCHED.rows())])
    )
    if request.param == "scored first":
        ytlean.score(path, model=keywords, output=(path := tmp_path / "scores.csv"))
    return path


def test_estimate_sets_ads_and_music_aside(takeout, keywords):
    report, clean = (ytlean.estimate(data, labels=PLACEMENTS, model=keywords) for data in (takeout, WATCHED))
    assert report.table.row(0) == pytest.approx(clean.table.row(0))
    assert (report.numbers["rows"], report.numbers["not_videos"]) == (60, 15)
    assert "15 rows of ads" in str(report.blocks)


def test_topics_keeps_their_rows_but_does_not_model_them(takeout, keywords):
    pytest.importorskip("topica")
    report = ytlean.topics(takeout, topics=2, model=keywords)
    assert report.shares["status"].to_list() == ["not_video"] * 15 + ["ok"] * 60
    assert report.numbers["rows"] == {"ok": 60, "not_video": 15}


def test_a_sheet_has_no_ads_or_music(takeout, keywords, caplog):
    caplog.set_level("INFO", "ytlean")
    assert set(draw_sheet(takeout, model=keywords)["video_id"]) == set(WATCHED["video_id"])
    assert "Left out 15 row(s)" in caplog.text


def test_a_table_of_nothing_but_ads_is_refused():
    with pytest.raises(ytlean.InputError, match="is an ad"):
        draw_sheet(WATCHED.with_columns(kind=pl.lit("ad"), ideology=pl.int_range(60)))


def test_a_full_stop_makes_no_new_class():
    labels = ["Left.", "Left.", "Left", "right .", "U.S.", "1.", "1.0", "1.5", "."]
    rows = read_labelled(pl.DataFrame({"label": labels}), required=[], optional=[], targets=["label"])
    assert rows["label"].to_list() == ["Left"] * 3 + ["right", "U.S.", "1", "1", "1.5", None]


def test_channels_reads_each_rating_and_class_in_any_spelling():
    spellings = ["Left", "Left", "left.", "Right."]
    videos = pl.DataFrame(
        {"channel": list("abcd"), "ideology": [-1, -2, -1, 2], "leaning": spellings, "label": spellings}
    )
    for report in (ytlean.channels(videos), ytlean.channels(videos.drop("label"), ratings=videos)):
        assert report.table["label"].to_list() == report.table["leaning"].to_list() == ["Left"] * 3 + ["Right"]


@pytest.mark.parametrize(("classes", "shown"), [(["Right", "Left"], LEANINGS), (["Right", "Mixed", "Left"], None)])
def test_classes_come_in_the_order_that_a_model_gives_them(classes, shown):
    videos = pl.DataFrame({"channel": "a", "leaning": classes})
    assert tuple(ytlean.channels(videos).numbers["scoring"]["classes"]) == (shown or class_order(classes))


def test_ratings_find_a_channel_by_id_or_by_its_name_in_any_case():
    videos = pl.DataFrame({"channel_id": ["1", "2", "3"], "channel": ["One", "Two Words", "Three"], "ideology": 1.0})
    ratings = pl.DataFrame({"channel_id": ["1", None], "channel": [None, "two\xa0words"], "bias": ["Left", "Right"]})
    assert ytlean.channels(videos, ratings=ratings).table["label"].to_list() == ["Left", None, "Right"]


def test_an_edited_status_does_not_open_the_gate():
    scores = pl.DataFrame({"channel": "a", "status": ["OK", "ok.", "Not political"], "ideology": [1.0, 2.0, -3.0]})
    assert ytlean.channels(scores).table["mean"].item() == 1.5
    with pytest.raises(ytlean.InputError, match="'checked' is none of"):
        ytlean.channels(scores.with_columns(pl.col("status").replace("OK", "checked")))


def test_a_party_is_one_group_in_any_spelling():
    parties = ["Verté", "Verte\u0301", "verté.", "Verté", "Other", "other"]
    visits = WATCHED.head(6).with_columns(person_id=pl.Series(list("abcdef")), party=pl.Series(parties), ideology=0.5)
    report = ytlean.diet(visits, columns={"ideology": "ideology"})
    assert {row["party"] for row in report.numbers["parties"]} == {"Verté", "Other"}


def test_a_covariate_with_spaces_between_thousands_is_a_number(keywords):
    def terms(views):
        data = WATCHED.with_columns(views=pl.Series(views * 15))
        return ytlean.estimate(data, labels=PLACEMENTS, covariates="views", model=keywords).table

    assert terms(["1 200", "3 400", "12 000", "950"]).equals(terms([1200, 3400, 12000, 950]))
