import html
import io
import json
import shutil
import tarfile
import zipfile
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ytlean.core.errors import InputError
from ytlean.core.output import write_table
from ytlean.sources import archives, files
from ytlean.sources.inputs import iter_videos, read_history
from ytlean.sources.takeout import parse_takeout_html, parse_takeout_json

HISTORY = "Takeout/YouTube and YouTube Music/history/watch-history.json"
WATCH = "https://www.youtube.com/watch?v="
TAKEOUTS = [
    *(f"watch-history.{language}.json" for language in ("en", "de", "es", "fr", "ja")),
    *(f"watch-history.{language}.html" for language in ("en-US", "en-GB", "en-IN", "de")),
    "takeout-en.zip",
    "takeout-de.zip",
]


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "expected.json").read_text())


@pytest.fixture
def english(samples):
    return (samples / "takeout/watch-history.en.json").read_bytes()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def saved(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(members))


def watches_by_person(history):
    watches = history.visits.filter(pl.col("kind").is_in(["video", "unavailable"]))
    return dict(watches["person_id"].value_counts().iter_rows())


@pytest.mark.parametrize("name", TAKEOUTS)
def test_takeout_samples(samples, expected, name):
    wanted = expected[f"takeout/{name}"]
    wanted = expected.get(wanted.get("same_rows_as"), wanted)
    history = read_history(samples / "takeout" / name)
    rows = history.visits.select("kind", "video_id", "title", "channel_id", "channel_title", "watched_at").rows()
    assert rows == [tuple((row | {"time": datetime.fromisoformat(row["time"])}).values()) for row in wanted["rows"]]
    assert history.watches == wanted["video_watches"]
    assert history.visits["person_id"].is_null().all()


def test_a_search_history_is_named_as_the_cause(samples):
    with pytest.raises(InputError, match="search history, but there is no watch history"):
        read_history(samples / "takeout/takeout-no-history.zip")


@pytest.mark.parametrize("form", ["folder", "gztar", "parts", "renamed"])
def test_takeout_in_other_packings(samples, tmp_path, english, form):
    shutil.unpack_archive(samples / "takeout/takeout-en.zip", tmp_path / "folder")
    if form == "gztar":
        source = shutil.make_archive(tmp_path / "takeout", form, tmp_path / "folder")
    elif form == "parts":
        parts = {"t-001.zip": zipped({"Takeout/Drive/a.csv": "title\nx"}), "t-002.zip": zipped({HISTORY: english})}
        source = saved(tmp_path / form, parts).parent
    elif form == "renamed":
        source = saved(tmp_path, {"t.zip": zipped({"__MACOSX/._b.json": b"\0\5", "a/b.json": english})})
    else:
        source = tmp_path / "folder"
    assert read_history(source).visits.equals(read_history(samples / "takeout/takeout-en.zip").visits)


def test_the_same_views_in_several_files_count_once(samples, tmp_path, english):
    members = {
        HISTORY: english,
        "Takeout/My Activity/YouTube/MyActivity.html": (samples / "takeout/watch-history.en-US.html").read_bytes(),
        "Takeout/Chrome/History.json": (samples / "histories/chrome_history.json").read_bytes(),
        "Takeout/YouTube and YouTube Music/playlists/later.csv": "Video ID\nQx7mK2pLw9A\n",
        "Takeout/Drive/videos.csv": "video_id\nQx7mK2pLw9A\n",
    }
    assert watches_by_person(read_history(saved(tmp_path, {"t.zip": zipped(members)}))) == {None: 4}


def test_an_unknown_wording_is_learnt_from_a_removed_video(english):
    rows = json.loads(english)
    reworded = [row | {"title": f"Katsoit «{row['title'].partition(' ')[2]}» juuri"} for row in rows]
    assert parse_takeout_json(reworded).visits.equals(parse_takeout_json(rows).visits)


@pytest.mark.parametrize(("count", "first"), [(1, "Katsoit A0 x"), (12, "A0 x")])
def test_an_unknown_wording_is_learnt_from_many_titles_but_not_from_one(count, first):
    rows = [{"title": f"Katsoit A{n} {'xy'[n % 2]}", "titleUrl": WATCH + "Qx7mK2pLw9A"} for n in range(count)]
    assert parse_takeout_json(rows).visits["title"][0] == first


def test_odd_rows_are_counted_and_sink_nothing(english, caplog):
    rows = json.loads(english)
    rows[0]["time"] = "yesterday"
    history = parse_takeout_json([*rows, None, {"title": 5}, {"title": "x", "subtitles": "y"}])
    assert (history.watches, history.counts["unreadable"], history.visits["watched_at"][0]) == (4, 3, None)
    assert "'yesterday'" in caplog.text


def test_html_that_is_cut_short_is_reported(samples, caplog):
    page = (samples / "takeout/watch-history.en-US.html").read_bytes()
    history = parse_takeout_html(page[: page.rindex(b"Senate")], "cut.html")
    assert (history.watches, history.counts["unreadable"]) == (3, 1)
    assert "cut short" in caplog.text


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["<br>", "</div>", "&amp;", '"', "\n", "é", "Watched ", "<b>", "a"]), min_size=1))
def test_any_title_survives_html_and_json(samples, pieces):
    title = f"x{''.join(pieces)}x"
    page = (samples / "takeout/watch-history.en-US.html").read_text().replace("Paper Boats", html.escape(title))
    assert parse_takeout_html(page.encode(), "page").visits.row(3, named=True)["title"] == title
    rows = [{"title": f"Watched {title}", "titleUrl": WATCH + "Qx7mK2pLw9A"}]
    assert parse_takeout_json(rows).visits["title"][0] == title


def test_archives_past_the_limits_are_refused(tmp_path, english, monkeypatch):
    nested = saved(tmp_path, {"n.zip": zipped({"a.zip": zipped({"b.zip": zipped({HISTORY: english})})})})
    with pytest.raises(InputError, match="other archives"):
        read_history(nested)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        read_history(saved(tmp_path, {"big.zip": zipped({HISTORY: " " * 20_000})}))
    beside = {HISTORY: english, "Takeout/Timeline/Records.json": " " * 20_000, "Takeout/video.mp4": " " * 20_000}
    assert read_history(saved(tmp_path, {"fine.zip": zipped(beside)})).watches == 4
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        read_history(saved(tmp_path, {"many.zip": zipped({f"{n}.json": english for n in range(9)})}))
    with tarfile.open(tmp_path / "t.tgz", "w:gz") as archive:
        archive.add(saved(tmp_path, {"zeros.bin": bytes(50_000)}), "zeros.bin")
    with pytest.raises(InputError, match="limit"):
        read_history(tmp_path / "t.tgz")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.zip", zipped({HISTORY: "[]"})[:-30], "damaged"),
        ("t.zip", zipped({HISTORY: '[{"header": "You'}), "cut short"),
        ("t.zip", zipped({HISTORY: "[]"}), "no rows"),
        ("t.zip", zipped({"Takeout/archive_browser.html": "<html>"}), "no watch history"),
        ("t.html", "<html><p>Hello</p></html>", "no watch history"),
        ("t.csv", "a,b\n1,2\n", "No url, video_id or title column"),
        ("t.csv", "panelist_id,url\n1,https://example.org\n", "1 other"),
        ("t.json", '{"impressions_history_videos_watched": []}', "Instagram"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_with_no_history_name_their_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_history(saved(tmp_path, {name: content}))


def test_tiktok_exports_have_no_text(samples):
    with pytest.raises(InputError, match=r"TikTok.*no text to score"):
        read_history(samples / "histories/tiktok_user_data.json")


def test_panel_table(samples, expected):
    history, wanted = read_history(samples / "histories/panel.csv"), expected["histories/panel.csv"]
    by_person = history.visits.drop_nulls("video_id").group_by("person_id").agg("video_id")
    assert dict(by_person.iter_rows()) == wanted["by_person"]
    assert history.counts["other"] == wanted["rows_without_video"]


@pytest.mark.parametrize(
    ("extra", "seconds"),
    [({"duration": 30}, 30), ({"duration": 30, "views": 9}, None), ({"seconds": 99, "seconds_watched": 30}, 30)],
)
def test_watch_time_is_not_the_videos_length(extra, seconds):
    visits = read_history(pl.DataFrame([{"id": 1, "url": WATCH + "Qx7mK2pLw9A"} | extra])).visits
    assert visits.select("person_id", "seconds").row(0) == (None, seconds)


def test_a_panel_keeps_what_reports_need():
    table = pl.DataFrame(
        {"respondent": [1], "title": ["Watched by millions"], "ideology": ["liberal"], "P_Left": [0.5]}
    )
    visits = read_history(table, columns={"party": "ideology"}).visits
    assert visits.select("person_id", "title", "kind", "party", "p_left").row(0) == (
        ("1", "Watched by millions", "video", "liberal", 0.5)
    )


def test_a_history_saved_as_a_table_reads_back(samples, tmp_path):
    source = samples / "takeout/takeout-en.zip"
    write_table(iter_videos(source), tmp_path / "t.csv")
    assert read_history(tmp_path / "t.csv").visits.equals(read_history(source).visits)


def test_chrome(samples, expected):
    history, wanted = read_history(samples / "histories/chrome_history.json"), expected["histories/chrome_history.json"]
    rows = history.visits.drop_nulls("video_id").select("video_id", "title", "watched_at").rows()
    assert rows == [(row["video_id"], row["title"], datetime.fromisoformat(row["time"])) for row in wanted["rows"]]
    assert history.counts["other"] == wanted["rows_without_video"]


def test_port(samples, expected):
    history, wanted = read_history(samples / "histories/port_donation.json"), expected["histories/port_donation.json"]
    assert history.visits["video_id"].to_list() == wanted["video_ids"]
    assert history.visits["title"].to_list() == ["Senate passes the budget: what's in it & who pays", None]
    assert (history.counts["deleted"], history.counts["no_link"]) == (wanted["rows_deleted_by_donor"], 1)


def test_ddm_honours_consent(tmp_path, english):
    rows = json.loads(english)
    donations = [{"participant": f"0{n}", "data": rows, "consent": c} for n, c in enumerate([True, False, None, True])]
    blueprints = {
        "1": {"blueprint_name": "Liked videos", "donations": [{"participant": "01", "data": rows, "consent": True}]},
        "2": {"blueprint_name": "Watch history", "donations": donations},
    }
    history = read_history(saved(tmp_path, {"ddm.json": json.dumps({"blueprints": blueprints, "metadata": {}})}))
    assert watches_by_person(history) == {"00": 4, "03": 4}
    assert history.skipped == ("Participant 01 did not consent.", "Participant 02 did not consent.")


@pytest.mark.parametrize("packed", [False, True])
def test_one_file_for_each_respondent(samples, tmp_path, english, caplog, packed):
    members = {
        "wave/007.json": english,
        "wave/p.2.zip": (samples / "takeout/takeout-de.zip").read_bytes(),
        "wave/p3/watch-history.json": english,
        f"wave/p4/{HISTORY}": english,
        "wave/p5.csv": f"url\n{WATCH}Qx7mK2pLw9A\n",
        "wave/task=1_participant=p6_key=x.json": (samples / "histories/port_donation.json").read_bytes(),
        "wave/broken.json": english[:200],
        "wave/.DS_Store": b"\0",
    }
    source = saved(tmp_path, {"all.zip": zipped(members)}) if packed else saved(tmp_path, members).parent
    history = read_history(source)
    assert watches_by_person(history) == {"007": 4, "p.2": 4, "p3": 4, "p4": 4, "p5": 1, "p6": 1}
    assert len(history.skipped) == 1
    assert "broken.json" in caplog.text
    assert pl.concat(iter_videos(source))["person_id"].n_unique() == 6


def test_tables_beside_histories_are_not_respondents(tmp_path, english):
    members = {"people.csv": "id,party\na,D\n", "a/watch-history.json": english, "b/x.json": english}
    saved(tmp_path, members | {"a/lists/later.csv": "Video ID\n" + "Qx7mK2pLw9A\n" * 9})
    assert watches_by_person(read_history(tmp_path)) == {"a": 4, "b": 4}


@pytest.mark.parametrize(("ids", "people"), [([7, 7, 8], ["7", "7", "8"]), ([1, 2, 3], [None] * 3)])
def test_a_plain_id_is_a_person_if_it_repeats(ids, people):
    table = pl.DataFrame({"id": ids}).with_columns(url=pl.lit(WATCH + "Qx7mK2pLw9A"))
    assert read_history(table).visits["person_id"].to_list() == people


def test_half_an_emoji_spoils_one_character(tmp_path, english):
    path = saved(tmp_path, {"h.json": english.replace(b"Paper Boats", rb"\ud83d\ude00 \\ud83d \ud83d")})
    assert read_history(path).visits["title"][3] == "😀 \\ud83d \ufffd"


def test_respondents_whose_files_share_a_name(tmp_path, english):
    saved(tmp_path, {"a/donation.json": english, "b/donation.json": english})
    assert watches_by_person(read_history(tmp_path)) == {"a": 4, "b": 4}


@pytest.mark.parametrize("odd", [[], [None], [{"title": 5}], [{"title": "cut \ud83d", "subtitles": ""}]])
def test_a_takeout_file_reads_as_its_parsed_rows_do(tmp_path, english, odd):
    rows = json.loads(english)
    history = read_history(saved(tmp_path, {"watch-history.json": json.dumps(rows + odd)}))
    clean = parse_takeout_json(rows)
    assert history.visits.head(clean.visits.height).equals(clean.visits)
    assert history.visits.height + history.counts["unreadable"] == len(rows + odd)
