"""`ytlean run`: the whole method, from Reddit dumps to a tested text model and one report."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from ytlean.core.atomic import atomic_file
from ytlean.core.extras import require
from ytlean.core.output import write_table
from ytlean.core.progress import warn
from ytlean.models.folder import RECORD_FILE
from ytlean.models.load import load_model
from ytlean.reports.report import Report
from ytlean.reports.stored import dump_report, load_report
from ytlean.reports.study import study_report
from ytlean.scaling.positions import side_names
from ytlean.sources.labelled import as_names
from ytlean.sources.seeds import read_seeds
from ytlean.training.job import Settings
from ytlean.training.recipes import recipe_for
from ytlean.training.splits import check_method
from ytlean.workflows.evaluate import evaluate
from ytlean.workflows.links import find_links
from ytlean.workflows.scale import scale
from ytlean.workflows.study_file import Study, read_study
from ytlean.workflows.study_folder import StudyFolder, open_study_folder
from ytlean.workflows.study_metadata import described_videos
from ytlean.workflows.subreddits import subreddits
from ytlean.workflows.train import train

Results = Mapping[str, Any]
# How the work is divided, or how long it may wait, has no bearing on its result.
_NO_BEARING = ("cluster", "workers", "wait")


@dataclass(frozen=True)
class FinishedStudy:
    """A study's results.

    Attributes:
        folder: Where everything is.
        model: The trained model's folder.
        report: What `report.html` shows. Its `numbers` include the `methods` paragraph.
        reused: The stages that did not have to be run.
    """

    folder: Path
    model: Path
    report: Report
    reused: tuple[str, ...]


class _Stages:
    """Each stage's work, with the files that it reads and writes."""

    def __init__(self, study: Study, folder: StudyFolder) -> None:
        self.study, self.folder = study, folder
        self.links, self.subreddits, self.scale, self.videos, self.split, self.model = (
            folder.path / name
            for name in ("links.parquet", "subreddits.csv", "scale", "videos.parquet", "split.parquet", "model")
        )

    def part(self, stage: str) -> Path:
        """Where a stage's part of the report is kept."""
        return self.folder.path / "sections" / f"{stage}.msgpack"

    def keep(self, stage: str, report: Report) -> None:
        with atomic_file(self.part(stage)) as draft:
            draft.write_bytes(dump_report(report))

    def find_links(self) -> Results:
        parts = self.folder.path / "link-parts"
        with find_links(self.study.dumps, output=self.links, work_dir=parts, **self.study.links) as found:
            summary = found.summary
        return {
            "dumps": len(self.study.dumps),
            "posts": summary.posts,
            "links": summary.links,
            "bad_lines": sum(summary.bad_lines.values()),
            "months": summary.months.to_dicts(),
        }

    def list_subreddits(self) -> Results:
        seeds = read_seeds(self.study.seeds)
        if self.study.expand:
            report = subreddits(self.links, seeds=self.study.seeds, seed=self.study.seed, **self.study.subreddits)
            self.keep("subreddits", report)
            listed = report.table
        else:
            listed = pl.DataFrame([pl.Series("subreddit", list(seeds)), side_names(np.array(list(seeds.values())))])
        write_table(listed, self.subreddits)
        return {"seeds": len(seeds), "listed": listed.height}

    def fit_scale(self) -> Results:
        fitted = scale(
            self.links, output=self.scale, seeds=self.subreddits, report=False, seed=self.study.seed, **self.study.scale
        )
        self.keep("scale", fitted.report)
        return {"videos": fitted.videos.height, "subreddits": fitted.subreddits.height}

    def describe_videos(self) -> Results:
        videos, scaled = described_videos(
            self.scale / "videos.parquet", self.links, self.study.metadata, self.study.table
        )
        write_table(videos, self.videos)
        return {"source": self.study.metadata.origin, "scaled": scaled, "described": videos.height}

    def train_model(self) -> Results:
        train(self.videos, output=self.model, split_output=self.split, seed=self.study.seed, **self.study.train)
        record = load_model(self.model).record
        return {
            "name": record.name,
            "version": record.version,
            "recipe": record.recipe,
            "fields": record.fields,
        } | record.training

    def test_model(self) -> Results:
        report = evaluate(self.split, model=[self.model, *self.study.compare], seed=self.study.seed)
        self.keep("evaluate", report)
        return {"rows": report.numbers["rows"]}

    def run_all(self) -> None:
        study = self.study
        expansion = study.subreddits if study.expand else {}
        local = [value for value in study.train.values() if isinstance(value, Path)]
        records = [load_model(name).folder / RECORD_FILE for name in study.compare]
        stages = {
            "links": (self.find_links, study.links, study.dumps, [self.links]),
            "subreddits": (
                self.list_subreddits,
                {"expand": study.expand, **expansion, "seed": study.seed},
                [self.links, study.seeds],
                [self.subreddits, self.part("subreddits")],
            ),
            "scale": (
                self.fit_scale,
                study.scale | {"seed": study.seed},
                [self.links, self.subreddits],
                [self.scale, self.part("scale")],
            ),
            "metadata": (
                self.describe_videos,
                msgspec.structs.asdict(study.metadata),
                [
                    self.scale / "videos.parquet",
                    *([study.table] if study.table else [] if study.metadata.origin == "fetch" else [self.links]),
                ],
                [self.videos],
            ),
            "train": (
                self.train_model,
                study.train | {"seed": study.seed},
                [self.videos, *local],
                [self.model, self.split],
            ),
            "evaluate": (
                self.test_model,
                # Two names, such as fast and fast-title, can share a record.
                {"seed": study.seed} | ({"compare": [Path(name).name for name in study.compare]} if records else {}),
                [self.split, self.model / RECORD_FILE, *records],
                [self.part("evaluate")],
            ),
        }
        for name, (work, options, inputs, outputs) in stages.items():
            # A file is known by its hash among the inputs, not by where it lies.
            settings = {
                key: value.name if isinstance(value, Path) else value
                for key, value in options.items()
                if key not in _NO_BEARING
            }
            self.folder.run(name, work, settings=settings, inputs=inputs, outputs=outputs)


def _check_later_stages(study: Study) -> None:
    """Refuse now what would otherwise stop the study after hours of reading dumps."""
    require("train", "torch", "transformers", "accelerate", "onnx", "filelock")
    if study.expand:
        require("leiden", "leidenalg", "igraph")
    options: dict[str, Any] = study.train | {"fields": as_names(study.train["fields"], "fields")}
    recipe_for(Settings(**{own.name: options[own.name] for own in fields(Settings) if own.name in options}))
    check_method(study.train["split"])
    read_seeds(study.seeds)
    for name in study.compare:
        load_model(name)


def run(study: str | os.PathLike[str], *, output: str | os.PathLike[str] | None = None) -> FinishedStudy:
    """Run a study's stages, reusing each whose inputs and settings have not changed, and write `report.html`.

    Args:
        study: A TOML file. The paths in it are relative to its folder.
        output: The study's folder; by default one beside the file, with the same name.
    """
    path = Path(study).expanduser()
    target = (Path(output) if output else path.with_suffix("")).resolve()
    plan = read_study(path, target)
    _check_later_stages(plan)
    with open_study_folder(target, path.resolve().parent) as folder:
        stages = _Stages(plan, folder)
        stages.run_all()
        shown = ["subreddits"] * plan.expand + ["scale", "evaluate"]
        parts = {name: load_report(stages.part(name).read_bytes()) for name in shown}
        report = study_report(
            plan.title, plan.seed, {name: asdict(stage) for name, stage in folder.stages.items()}, parts
        )
        for caution in report.numbers["cautions"]:
            warn(caution)
        report.save(target / "report.json")
        report.save(target / "report.html")
    return FinishedStudy(target, stages.model, report, tuple(folder.reused))
