"""Reading the data that a run is given, and dividing it for training and validation."""

from pathlib import Path
from typing import NamedTuple

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Split, Video
from commentary_studio.core.domain.library_edits import set_splits
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.importing import read_any
from commentary_studio.core.project.project import Project
from commentary_studio.core.runs.config import AnyConfig, SpotterConfig
from commentary_studio.core.runs.data import (
    Dataset,
    Sample,
    Selection,
    chosen_lines,
    new_splits,
    read_videos,
    split_up,
    with_files,
)
from commentary_studio.core.runs.soccer_data import Warn, samples_from_table, samples_from_videos
from commentary_studio.core.runs.spotter_data import spotter_samples


class _Source(NamedTuple):
    all_videos: list[Video]  # It includes those that gave no sample.
    samples: list[tuple[Video, Sample]]


def read_dataset(
    config: AnyConfig, data: Path, valid: Path | None, folder: Path | None, selection: Selection, warn: Warn
) -> Dataset:
    """`folder` holds the videos or, for soccer, the SoccerNet tree. Without `valid`, some videos are held out."""
    source = _read_source(config, data, folder, selection, warn)
    if valid:
        held_out = _read_source(config, valid, folder, Selection(), warn)
        return split_up(source.samples, {}, [sample for _, sample in held_out.samples])
    splits = new_splits([video for video, _ in source.samples], source.all_videos)
    dataset = split_up(source.samples, splits)
    if splits and data.is_file() and is_project(data):
        _store_splits(data, splits, warn)
    return dataset


def _read_source(config: AnyConfig, path: Path, folder: Path | None, selection: Selection, warn: Warn) -> _Source:
    if isinstance(config, SpotterConfig):
        videos = read_videos(path, folder, warn)
        return _Source(videos, spotter_samples(videos, config, selection, warn))
    if config.kind != "soccer":
        videos = read_videos(path, folder, warn)
        return _Source(videos, with_files(chosen_lines(videos, selection), warn))
    if path.suffix.lower() in (".csv", ".tsv"):
        return _Source([], samples_from_table(path, folder, warn))
    videos = read_any(path, warn)
    return _Source(videos, samples_from_videos(videos, selection))


def _store_splits(path: Path, splits: dict[str, Split], warn: Warn) -> None:
    try:
        with Project(path) as project:
            project.apply(set_splits(project.contents, splits))
    except StudioError as error:
        warn(f"The videos' splits are kept in the run, but not in the project. {error}")
