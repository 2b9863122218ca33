import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from youtube_server import BORDER, BUDGET
from youtube_server import youtube as youtube

import ytlean
from ytlean.sources.arguments import names_a_file

LEFT = "Republicans caught lying about their plan to gut Medicaid"
RIGHT = "Biden's open border is a disaster and the liberal media won't tell you"
BREAD = "Easy sourdough bread for beginners"
SPANISH = "El presidente anuncia nuevas medidas económicas para el país"
PROBABILITIES = ["p_far_left", "p_left", "p_center", "p_anti_woke", "p_right", "p_far_right"]
LEANING_COLUMNS = ["ideology", "ideology_low", "ideology_high", "leaning", *PROBABILITIES]
both_models = pytest.mark.parametrize("model", ["default", "fast"])


@both_models
def test_every_row_comes_back_with_a_status(model):
    titles = [LEFT, BREAD, "", None, " \u200b", SPANISH, "Выборы президента", "[Private video]", RIGHT, LEFT]
    scores = ytlean.score(titles, model=model)
    assert scores.columns == ["title", "status", "political", *LEANING_COLUMNS, "model"]
    assert scores["title"].to_list() == titles
    unplaced = ["not_political", *["no_text"] * 3, *["unsupported_language"] * 2, "unavailable"]
    assert scores["status"].to_list() == ["ok", *unplaced, "ok", "ok"]
    assert set(scores[1:8].select(LEANING_COLUMNS).null_count().row(0)) == {7}
    assert scores["ideology"][0] == scores["ideology"][9] < -0.5 < 0.5 < scores["ideology"][8]
    assert scores["model"][0].startswith(f"{model} ")


@both_models
def test_all_fills_every_row_that_has_text(model):
    scores = ytlean.score([BREAD, SPANISH, "🔥🔥", "???", ""], model=model, all=True)
    assert scores["ideology"].is_null().to_list() == [False] * 4 + [True]
    assert scores["status"][0] == "not_political"


@both_models
def test_a_score_does_not_depend_on_its_neighbours(model):
    crowd = [f"{title} {number}" for number in range(40) for title in (BREAD, RIGHT.upper(), SPANISH)]
    alone, among = ytlean.score([LEFT], model=model), ytlean.score([*crowd, LEFT], model=model)
    assert_frame_equal(alone, among.tail(1), abs_tol=1e-4)


def test_titles_saved_with_entities_or_styled_letters_score_the_same():
    scores = ytlean.score([RIGHT, RIGHT.replace("'", "&#39;"), RIGHT.replace("Biden", "𝐁𝐢𝐝𝐞𝐧")])
    assert scores["ideology"].n_unique() == 1


def test_frames_series_and_files_agree(tmp_path):
    titles = [LEFT, None, RIGHT]
    frame = pl.DataFrame({"Video Title": titles, "video_id": ["00123456789", "b", "c"]})
    frame.write_csv(tmp_path / "videos.csv")
    expected = ytlean.score(titles)["ideology"]
    paths = [tmp_path / "videos.csv", str(tmp_path / "videos.csv"), [str(tmp_path / "videos.csv")]]
    for source in [
        frame,
        frame.lazy(),
        frame.to_pandas(),
        frame["Video Title"],
        pd.Series(titles),
        iter(titles),
        *paths,
    ]:
        assert ytlean.score(source)["ideology"].equals(expected)
    assert ytlean.score(paths[0])["video_id"][0] == "00123456789"


def test_clashing_columns_are_kept():
    twice = ytlean.score(ytlean.score(pl.DataFrame({"title": [LEFT], "ideology": ["mine"]})))
    assert twice["input_ideology"][0] == "mine"
    assert twice["input_input_ideology"][0] == twice["ideology"][0]


def test_no_rows_give_an_empty_table():
    assert ytlean.score([], explain=True).shape == (0, 15)


def test_a_list_never_reads_a_file_or_fetches_for_one_odd_title():
    scores = ytlean.score([LEFT, "README.md", "https://www.youtube.com/watch?v=dQw4w9WgXcQ"])
    assert scores["status"].to_list()[::2] == ["ok", "unavailable"]


def test_explanation_is_the_change_from_leaving_a_word_out():
    scores = ytlean.score([LEFT, BREAD], explain=True)
    word, effect = scores["explanation"][0].split(", ")[0].rstrip(")").split(" (")
    without = ytlean.score([" ".join(other for other in LEFT.split() if other != word)], all=True)
    assert float(effect) == pytest.approx(scores["ideology"][0] - without["ideology"][0], abs=0.006)
    assert scores["explanation"][1] is None


@pytest.mark.parametrize("name", ["vidoes.csv", "my videos.XLSX", "videos.cvs", "./videos", "~/nowhere/videos"])
def test_a_mistyped_file_name_is_an_error(cli, name):
    outcome = cli("score", name)
    assert (outcome.code, outcome.out) == (2, "")
    assert "There is no file" in outcome.err


@pytest.mark.parametrize("title", ["9/11", "Trump vs. Biden", "Infowars.com", "U.S.", "Left/Right", "word " * 200])
def test_a_title_is_not_taken_for_a_file(title):
    assert not names_a_file(title)


def test_files_with_different_columns_are_joined(cli, tmp_path):
    (tmp_path / "a.csv").write_text(f"title,views\n{LEFT},3\n")
    (tmp_path / "b.jsonl").write_text(json.dumps({"title": RIGHT, "views": 4, "channel": "x"}))
    table = pl.read_csv(io.StringIO(cli("score", tmp_path / "a.csv", BREAD, tmp_path / "b.jsonl").out))
    assert table[:, :3].rows() == [(LEFT, 3, None), (BREAD, None, None), (RIGHT, 4, "x")]


def test_a_failure_leaves_the_earlier_output(cli, tmp_path):
    (tmp_path / "ids.csv").write_text("video_id,views\ndQw4w9WgXcQ,1\n")
    (tmp_path / "out.csv").write_text("earlier")
    outcome = cli("score", tmp_path / "ids.csv", "-o", tmp_path / "out.csv")
    assert outcome.code == 2
    assert "--fetch" in outcome.err
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_a_named_column_and_a_formula(cli, tmp_path):
    (tmp_path / "in.csv").write_text("words,n\n=1+1,2\n")
    assert "--column title=" in cli("score", tmp_path / "in.csv").err
    assert cli("score", tmp_path / "in.csv", "--column", "title=words").out.splitlines()[1].startswith("'=1+1,2,")


def test_captions_are_scored_with_a_warning(cli, samples):
    outcome = cli("score", samples / "captions" / "auto.en.vtt", "--all")
    assert pl.read_csv(io.StringIO(outcome.out))["ideology"].count() == 1
    assert "not tested on speech" in outcome.err


def test_piped_titles_need_no_heavy_library():
    heavy = "{'torch', 'transformers', 'altair', 'pandas', 'httpx'}"
    program = (
        f"import sys, ytlean.cli.app as app\ntry: app.main(['score'])\nfinally: assert not {heavy} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], input=f"{LEFT}\n\n{RIGHT}\n".encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
    assert pl.read_csv(done.stdout)["status"].to_list() == ["ok", "no_text", "ok"]


def test_a_cluster_gives_the_local_result():
    from distributed import LocalCluster

    titles = [f"{LEFT} {number}" for number in range(50)]
    options = {"n_workers": 2, "processes": False, "host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(**options) as cluster:
        remote = ytlean.score(titles, model="fast", cluster=cluster.scheduler_address)
    assert_frame_equal(remote, ytlean.score(titles, model="fast"))


def test_the_example_file_shows_each_kind_of_row():
    scores = ytlean.score(Path(__file__).parents[2] / "examples" / "titles.csv")
    assert scores["status"].to_list() == ["ok"] * 6 + ["not_political", "unsupported_language", "no_text"]


@pytest.mark.parametrize("own", [{"available": ["worldwide", "US"]}, {"available": [3, 0]}, {"kind": [[1], [2]]}])
def test_a_column_that_only_shares_a_name_is_left(own):
    assert ytlean.score(pl.DataFrame({"title": [LEFT, None], **own}))["status"].to_list() == ["ok", "no_text"]


@pytest.mark.parametrize("saved", [{"Available": ["TRUE", "FALSE"]}, {"Kind": ["video", "no_link"]}])
def test_a_saved_history_keeps_its_removed_videos(saved):
    assert ytlean.score(pl.DataFrame({"Title": [LEFT, None], **saved}))["status"].to_list() == ["ok", "unavailable"]


def test_several_frames_give_each_role_one_column():
    frames = [pl.DataFrame({"title": [LEFT], "channel": ["a"]}), pd.DataFrame({"Title": [RIGHT], "uploader": ["b"]})]
    assert ytlean.score(frames)[:, :3].rows() == [(LEFT, "a", "ok"), (RIGHT, "b", "ok")]
    with pytest.raises(ytlean.InputError, match="Expected titles"):
        ytlean.score([LEFT, frames[0]])


def test_half_an_emoji_and_a_missing_time_are_read():
    cut = [LEFT + "\ud83d", pd.NaT]
    for source in (cut, pd.DataFrame({"title": cut}, dtype=object)):
        assert ytlean.score(source)["status"].to_list() == ["ok", "no_text"]


def test_an_open_text_file_is_read_as_a_pipe():
    assert ytlean.score(io.StringIO(f"title,n\n{LEFT},1\n"))[:, :2].rows() == [(LEFT, "1")]


@pytest.mark.parametrize("command", ["score", "channels", "diet", "engagement"])
def test_an_input_is_never_overwritten(cli, tmp_path, command):
    path, content = tmp_path / "videos.csv", f"title,channel,views\n{LEFT},a,3\n"
    path.write_text(content)
    assert "is an input" in cli(command, path, "-o", tmp_path / ".." / tmp_path.name / path.name).err
    with pytest.raises(ytlean.InputError, match="is an input"):
        getattr(ytlean, command)(path, output=path)
    assert path.read_text() == content


def test_an_output_under_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for title in ("word " * 200, LEFT):
        ytlean.score([title, "~nobody here"], output="~/scores.csv")
    assert pl.read_csv(tmp_path / "scores.csv")["title"][0] == LEFT


def test_fetch_fills_a_title_that_is_missing_late_in_a_file(cli, tmp_path, youtube, monkeypatch):
    monkeypatch.setattr("ytlean.models.model.Model.chunk_rows", 1)
    (tmp_path / "in.csv").write_text(f"video_id,title\n{BORDER},{LEFT}\n{BUDGET},\n")
    outcome = cli("score", tmp_path / "in.csv", "--fetch")
    assert outcome.code == 0, outcome.err
    assert pl.read_csv(io.StringIO(outcome.out))["title"].count() == 2


def test_fetch_keeps_the_input_s_own_available_column(youtube):
    rows = pl.DataFrame({"video_id": [BORDER, BUDGET], "available": ["on DVD", "no longer"]})
    scores = ytlean.score(rows, fetch=True)
    assert scores["input_available", "available"].rows() == [("on DVD", True), ("no longer", True)]


def test_chunks_scored_while_others_are_read_keep_their_order_and_scores(monkeypatch):
    titles = [f"{title} {number}" for number in range(20) for title in (LEFT, RIGHT, BREAD, SPANISH, "Привет, мир")]
    whole = ytlean.score(titles, model="fast")
    monkeypatch.setattr("ytlean.models.model.Model.chunk_rows", 7)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)
    assert_frame_equal(ytlean.score(titles, model="fast"), whole)
    with pytest.raises(ytlean.InputError, match="No title column"):
        ytlean.score(pl.DataFrame({"words": titles}), model="fast")


def test_a_title_that_starts_with_a_url_is_not_fetched():
    title = f"https://www.youtube.com/watch?v={BORDER} {LEFT}"
    assert ytlean.score(title)["title"].to_list() == [title]
