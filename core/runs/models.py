"""Finding a model by its name, among the user's runs and the pretrained models of core/catalogue/models.py."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.catalogue.models import (
    DEFAULT_DETECTOR,
    DEFAULT_EMBEDDING,
    DEFAULT_FEATURES,
    DEFAULT_UTTERANCE,
    FUNCTION_LOADER,
    RECOGNISERS,
    ModelKind,
    ModelRow,
    find_in_catalogue,
    find_pretrained,
    models_of,
    needed_by,
)
from commentary_studio.core.runs.config import AdapterConfig, Kind
from commentary_studio.core.runs.run import Run, is_run, list_runs, runs_folder


@dataclass(frozen=True, kw_only=True)
class _TrainedModel:
    """The fields of a `ModelRow` that all runs of one kind share."""

    kind: ModelKind
    loader: str
    needs: tuple[str, ...] = ()


_TRAINED_MODELS: dict[Kind, _TrainedModel] = {
    "timing": _TrainedModel(kind="timing", loader="timing.learned:LearnedTiming.load"),
    "utterance": _TrainedModel(kind="utterance", loader="backends.transformer:MultimodalTransformer.load"),
    "adapter": _TrainedModel(kind="utterance", loader="backends.adapted:AdaptedVlm.load", needs=(DEFAULT_EMBEDDING,)),
    "soccer": _TrainedModel(kind="soccer", loader="soccer.model:SoccerModel.load"),
    "spotter": _TrainedModel(kind="spotter", loader="soccer.spotter:Spotter.load"),
}


def find_model(name: str, kind: ModelKind) -> ModelRow:
    """`name` is a catalogue name, else a run, else another folder, else a hub id."""
    return find_in_catalogue(name, kind) or _find_run(name, kind) or find_pretrained(name, kind)


def offered(kind: ModelKind) -> list[ModelRow]:
    """The catalogue's models and the user's runs. A run trained on imported features cannot watch a video."""
    rows = models_of(kind)
    for run in list_runs():
        with suppress(StudioError):  # The run has no model yet, or is damaged.
            if run.card().facts.get("features", {}).get("extractor") != "imported":
                rows.append(_row_of(run))
    return [row for row in rows if row.kind == kind]


def has_seen(row: ModelRow, video: Path) -> bool:
    """Whether the model is a run that was trained on this video."""
    return row.is_run and video.is_file() and fingerprint(video) in Run(Path(row.name)).card().trained_on


def downloads_for(utterance_model: str) -> list[ModelRow]:
    """Every model with weights that generating uses."""
    row = find_model(utterance_model, "utterance")
    base = [find_model(row.built_on, "utterance")] if row.built_on else []
    is_alone = row.is_run or row.gpu_megabytes or row.own
    observers = observer_models() + ([] if is_alone else recogniser_models())
    return [each for each in (row, *base, *needed_by(row), *observers) if each.source]


def observer_models() -> list[ModelRow]:
    return [find_model(DEFAULT_DETECTOR, "detector"), find_model(DEFAULT_FEATURES, "features")]


def recogniser_models() -> list[ModelRow]:
    return [find_model(name, "recogniser") for name in RECOGNISERS]


def judge_for(utterance_model: str) -> str:
    """The model that checks this one's lines. A run cannot check, so its base model or the default one does."""
    row = find_model(utterance_model, "utterance")
    if row.is_run or row.loader == FUNCTION_LOADER:
        return row.built_on or DEFAULT_UTTERANCE
    return utterance_model


def _find_run(name: str, kind: ModelKind) -> ModelRow | None:
    """`name` is the run's path, or its name in the runs folder."""
    for folder in (Path(name).expanduser(), runs_folder() / name):
        if name and is_run(folder):
            row = _row_of(Run(folder))
            if row.kind != kind:
                raise StudioError(f"{folder}: holds a model for {row.kind}, not for {kind}")
            return row
    return None


def _row_of(run: Run) -> ModelRow:
    card = run.card()
    trained = _TRAINED_MODELS[card.config.kind]
    return ModelRow(
        name=str(run.folder),
        kind=trained.kind,
        title=run.name,
        loader=trained.loader,
        source=str(run.folder),
        needs=trained.needs,
        revision=run.revision,
        about=card.describe(),
        built_on=card.config.base if isinstance(card.config, AdapterConfig) else "",
    )
