"""Finding a model by its name, among the pretrained ones and those that the user has trained."""

from contextlib import suppress
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.catalogue.models import (
    DEFAULT_DETECTOR,
    DEFAULT_FEATURES,
    DEFAULT_UTTERANCE,
    ModelKind,
    ModelRow,
    built_in,
    find_pretrained,
    models_of,
    needed_by,
)
from commentary_studio.core.runs.run import Run, is_run, list_runs, runs_folder

_RUN_LOADERS: dict[str, tuple[ModelKind, str, tuple[str, ...]]] = {
    "timing": ("timing", "timing.learned:LearnedTiming.load", ()),
    "utterance": ("utterance", "backends.transformer:MultimodalTransformer.load", ()),
    "soccer": ("soccer", "soccer.model:SoccerModel.load", ()),
    "adapter": ("utterance", "backends.adapted:AdaptedVlm.load", ("minilm",)),
}


def offered(kind: ModelKind) -> list[ModelRow]:
    """The built-in models, and the user's runs that can watch a video."""
    rows = models_of(kind)
    for run in list_runs():
        with suppress(StudioError):
            if run.card().facts.get("features", {}).get("extractor") != "imported":
                rows.append(_run_row(run.folder))
    return [row for row in rows if row.kind == kind]


def _run_row(folder: Path) -> ModelRow:
    card = (run := Run(folder)).card()
    kind, loader, needs = _RUN_LOADERS[card.config.kind]
    path, base = str(run.folder), getattr(card.config, "base", "")
    return ModelRow(
        path, kind, run.name, loader, path, needs=needs, revision=run.revision, about=card.describe(), built_on=base
    )


def has_seen(row: ModelRow, video: Path) -> bool:
    return bool(row.revision) and video.is_file() and fingerprint(video) in Run(Path(row.name)).card().trained_on


def find_model(name: str, kind: ModelKind) -> ModelRow:
    """`name` is a catalogue name, else a run or another folder, else a hub id."""
    if row := built_in(name, kind):
        return row
    for folder in (Path(name).expanduser(), runs_folder() / name):
        if name and is_run(folder):
            row = _run_row(folder)
            if row.kind != kind:
                raise StudioError(f"{folder}: holds a model for {row.kind}, not for {kind}")
            return row
    return find_pretrained(name, kind)


def downloads_for(utterance_model: str) -> list[ModelRow]:
    """Every model with weights that generating uses, the one that the user named first."""
    row = find_model(utterance_model, "utterance")
    base = [find_model(row.built_on, "utterance")] if row.built_on else []
    return [
        row,
        *base,
        *needed_by(row),
        find_model(DEFAULT_DETECTOR, "detector"),
        find_model(DEFAULT_FEATURES, "features"),
    ]


def judge_for(utterance_model: str) -> str:
    """The model that checks for one that writes. The paper's transformer takes no pictures, so it cannot."""
    row = find_model(utterance_model, "utterance")
    is_a_run = bool(row.revision)
    return (row.built_on or DEFAULT_UTTERANCE) if is_a_run else utterance_model
