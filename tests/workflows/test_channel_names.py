"""The bundled models' use of a channel's name."""

import polars as pl
import pytest

import ytlean

TITLE = "Senate votes on the border bill"
NAMES = ["Socialist Workers Collective", "Conservative Patriot Report"]
NAMED = pl.DataFrame({"title": TITLE, "channel": NAMES})


@pytest.mark.parametrize("model", ["default", "fast"])
def test_a_name_moves_the_score_unless_the_model_reads_titles_alone(model):
    (bare,) = ytlean.score(TITLE, model=model)["ideology"]
    left, right = ytlean.score(NAMED, model=model)["ideology"]
    assert left < bare < right
    alone = ytlean.score(NAMED, model=f"{model}-title")
    assert alone["ideology"].to_list() == [bare, bare]
    assert alone["model"][0].startswith(f"{model}-title ")


@pytest.mark.parametrize("value", [-1, 2.5, True, "unknown", "(deleted)", "#N/A", "-", {"name": "Fox News"}, [1, 2]])
def test_what_is_not_a_name_changes_nothing(value):
    scores = ytlean.score(pl.DataFrame([{"title": TITLE, "channel": value}]), model="fast")
    assert scores.drop("channel").equals(ytlean.score(TITLE, model="fast"))


def test_reports_say_when_names_were_read():
    videos = pl.DataFrame({"title": [TITLE, "Congress debates the budget"]}).join(NAMED.drop("title"), how="cross")
    assert "--model fast-title" in ytlean.channels(videos, model="fast").to_html()
    assert "reads the name too" not in ytlean.channels(videos, model="fast-title").to_html()


def test_a_diet_is_the_same_when_scored_first_although_one_view_lacks_the_name():
    views = pl.DataFrame(
        {
            "video_id": ["dQw4w9WgXcQ", "dQw4w9WgXcQ", "aaaaaaaaaaA"],
            "title": [TITLE, TITLE, "Trump speaks about taxes"],
            "channel": [None, NAMES[1], NAMES[1]],
            "watched_at": ["2024-01-01", "2024-01-02", "2024-01-03"],
        }
    )
    assert ytlean.diet(ytlean.score(views)).summary == ytlean.diet(views).summary
