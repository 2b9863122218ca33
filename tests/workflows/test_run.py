import json
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest
from filelock import FileLock
from playwright.sync_api import expect
from youtube_server import BUDGET, youtube  # noqa: F401

import ytlean
from ytlean.core.errors import InputError
from ytlean.reports.report import Report

STAGES = ("links", "subreddits", "scale", "metadata", "train", "evaluate")
SETTINGS = '[scale]\nbootstrap = 0\nrobustness = 0\n[train]\nrecipe = "fast"\nepochs = 2\n'


@pytest.fixture(scope="module")
def simulation():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        import study
    return study


@pytest.fixture(scope="module")
def finished(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    truth = simulation.write_simulated_study(folder, videos=1_000, subreddits=30, settings=SETTINGS)
    return ytlean.run(folder / "study.toml"), truth


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """A copy of the finished study, whose page is not drawn again."""
    monkeypatch.setattr(Report, "to_html", lambda report: report.summary)
    return shutil.copytree(finished[0].folder.parent, tmp_path / "copy") / "study.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_simulated_study_recovers_the_planted_positions(simulation, finished):
    result, truth = finished
    assert simulation.planted_correlation(result.folder, truth) > 0.8
    assert result.report.numbers["evaluate"]["models"]["model"]["channels_in_training"] == 0

    links = json.loads((result.folder / "study.json").read_text())["stages"]["links"]
    assert links["inputs"]["./RS_1.zst"] == sha256((result.folder.parent / "RS_1.zst").read_bytes()).hexdigest()
    assert links["versions"]["ytlean"] == ytlean.__version__
    page, methods = (result.folder / "report.html").read_text(encoding="utf-8"), result.report.numbers["methods"]
    assert f"{links['results']['links']:,} linked to a YouTube video" in methods and "by channel" in methods
    assert (
        page.index("<h2>Ideological scale")
        < page.index("<h2>Model evaluation")
        < page.index("<h2>Methods")
        < page.index("Greenacre, M.")
    )
    assert "Devlin" not in page and page.count("<svg") > 4


def test_killed_in_every_stage_it_gives_the_same_result(finished, study):
    shutil.rmtree(folder := study.with_suffix(""))
    for awaited in (*(f"Stage {name}." for name in STAGES[:-1]), "Epoch 1", "Stage evaluate."):
        with subprocess.Popen(
            [sys.executable, "-m", "ytlean", "run", study], stderr=subprocess.PIPE, text=True
        ) as process:
            assert any(line.startswith(awaited) for line in process.stderr)
            process.kill()
    assert ytlean.run(study).report.to_json() == finished[0].report.to_json()
    assert {path.name for path in folder.iterdir()} == {path.name for path in finished[0].folder.iterdir()}


def test_stages_are_reused_until_their_settings_or_inputs_change(study):
    (study.parent / "RS_1.zst").touch()
    edit(study, "[links]", "[links]\nworkers = 1")
    assert ytlean.run(study).reused == STAGES

    edit(study, "epochs = 2", "epochs = 1")
    assert ytlean.run(study).reused == STAGES[:4]

    # The same list from a changed file: only the stage that reads the file runs.
    edit(study.parent / "seeds.csv", "subreddit,side", "Subreddit,Side")
    assert set(STAGES) - set(ytlean.run(study).reused) == {"subreddits"}

    (study.parent / "RS_2.zst").unlink()
    assert ytlean.run(study).reused == ()


def test_compared_models_are_known_by_name_and_show_no_path(study):
    for name in ("fast", "fast-title"):
        study.write_text(study.read_text().split("[evaluate]")[0] + f'[evaluate]\ncompare = ["{name}"]\n')
        report = ytlean.run(study).report
        assert list(report.numbers["evaluate"]["models"]) == ["model", name]
    assert "<ytlean>/models/bundled/fast/model.json" in report.tables["inputs"]["file"]


def test_the_long_page_has_contents_that_work_in_a_notebook(finished, browser):
    page = browser.new_page()
    page.set_content(finished[0].report._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Methods").click()
    expect(frame.get_by_role("heading", name="Methods")).to_be_in_viewport()


def test_a_lost_output_is_made_again_and_an_edited_one_is_kept(study):
    folder = study.with_suffix("")
    (folder / "videos.parquet").unlink()
    (folder / "subreddits.csv").write_text("my edits")
    assert set(STAGES) - set(ytlean.run(study).reused) == {"subreddits", "metadata"}
    assert (folder / "subreddits.edited-1.csv").read_text() == "my edits"


def test_metadata_can_come_from_a_table(study):
    videos = pl.read_parquet(study.with_suffix("") / "videos.parquet").head(600)
    videos.select(url="https://youtu.be/" + pl.col("video_id"), name="title", channel="channel_id").write_csv(
        study.with_name("videos.csv")
    )
    edit(study, "[scale]", 'expand = false\n[metadata]\ntable = "videos.csv"\ncolumns = { title = "name" }\n[scale]')
    methods = ytlean.run(study).report.numbers["methods"]
    assert "came from a table" in methods and "fixed list" in methods and "Leiden" not in methods


def test_metadata_can_be_fetched(study, youtube):  # noqa: F811
    youtube.use_key()
    videos = pl.read_parquet(study.with_suffix("") / "videos.parquet").head(300)
    template = youtube.videos[BUDGET]
    for video, title, channel in videos["video_id", "title", "channel_id"].rows():
        youtube.videos[video] = template | {
            "id": video,
            "snippet": template["snippet"] | {"title": title, "channelId": channel},
        }
    edit(study, "[scale]", '[metadata]\nsource = "fetch"\n[scale]')
    assert "Text for 300 of the videos came from YouTube" in ytlean.run(study).report.numbers["methods"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[scale]", "[scale", "not valid TOML"),
        ("[scale]", "[scales]", "unknown field `scales`"),
        ("epochs = 2", "epoch = 2", "unknown field `epoch`.*epochs"),
        ("epochs = 2", 'epochs = "two"', "Expected `int"),
        ("epochs = 2", "epochs = 0", "at least 1"),
        ("epochs = 2", 'split = "year"', "channel or random"),
        ('"fast"', '"quick"', "no recipe"),
        ("bootstrap = 0", 'method = "pca"', "pca"),
        ('dumps = "RS_*.zst"', "", "missing required field `dumps`"),
        ("RS_*", "RC_*", "No dump matches"),
        ("seeds.csv", "absent.csv", "absent.csv"),
        ("seeds.csv", "new/subreddits.csv", "subreddits.csv"),
        ("[scale]", '[metadata]\nsource = "table"\n[scale]', "name a table"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(old, new, message, study):
    edit(study, old, new)
    with pytest.raises(InputError, match=message):
        ytlean.run(study, output=study.with_name("new"))
    assert not study.with_name("new").exists()


def test_a_folder_that_is_in_use_too_new_or_anothers_is_refused(study, cli):
    folder = study.with_suffix("")
    with FileLock(folder / ".lock"):
        assert "Another run" in cli("run", study).err
    edit(folder / "study.json", '"format": 1', '"format": 99')
    assert "format 99" in cli("run", study).err
    (folder / "study.json").unlink()
    outcome = cli("run", study)
    assert outcome.code == 2 and "already holds other files" in outcome.err
