"""The room that models and caches take: measuring it, freeing it, and carrying models to a machine with no network."""

import filecmp
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from huggingface_hub import DeleteCacheStrategy, constants

from commentary_studio.core.base.errors import StudioError, naming_file
from commentary_studio.core.base.files import replacing, write_atomically
from commentary_studio.core.base.folders import converted_folder
from commentary_studio.core.catalogue.downloads import (
    MAIN_REF,
    cache_entry,
    fetched_notes,
    installed_folder,
    is_model_file,
    note_fetched,
    revision_of,
    weights_key,
)
from commentary_studio.core.catalogue.models import MODELS, ModelRow, base_model
from commentary_studio.core.jobs.messages import Progress, Report

_BLOCK_BYTES = 16 << 20


def managed_models() -> list[ModelRow]:
    """The catalogue's downloads and the models that the user named, but not other programs' models in the cache."""
    rows = [row for row in MODELS if row.megabytes]
    known = {row.source for row in rows}
    fetched = [note.name.replace("--", "/") for note in sorted(fetched_notes().glob("*--*"))]
    others = [replace(base_model(source), title=source) for source in fetched if source not in known]
    return rows + [row for row in others if installed_folder(row)]


def bytes_used(row: ModelRow) -> int:
    return _total_bytes([*_files(row), *_conversions(row)])


def remove_model(row: ModelRow) -> bool:
    """Returns False if the model was not downloaded. A folder of the user's own is never touched."""
    if not _is_from_hub(row):
        return False
    folder = cache_entry(row)
    existed = bool(installed_folder(row)) if row.files else folder.is_dir()
    with naming_file(folder, "removed"):
        for path in _conversions(row):
            path.unlink()
        if row.files:  # Its source may hold other models too, as the one with all the voices does.
            _remove_files(row)
        elif existed:
            _delete(repos=[folder])
            if folder.exists():  # The hub's client only logs a failure, and this raises it.
                shutil.rmtree(folder)
    return existed


def export_models(rows: Iterable[ModelRow], folder: Path, report: Report) -> None:
    """Copies models as plain files in the cache's own layout, since a memory stick may not hold links."""
    pairs = []
    commits = {}
    for row in rows:
        snapshot = installed_folder(row) if _is_from_hub(row) else None
        if snapshot is None:
            raise StudioError(f"{row.title} is not downloaded, so it cannot be copied")
        pairs += [(file, folder / file.relative_to(constants.HF_HUB_CACHE)) for file in _files(row)]
        commits[cache_entry(row).name] = revision_of(snapshot)
    _copy([pair for pair in pairs if not _is_copied(*pair)], report)
    for entry, commit in commits.items():  # By this file, any version of the studio finds the copy.
        write_atomically(folder / entry / MAIN_REF, commit.encode())


def import_models(folder: Path, report: Report) -> list[str]:
    """Copies exported models into the cache, and returns their hub ids."""
    candidates = [folder] if folder.name.startswith("models--") else sorted(folder.glob("models--*"))
    entries = [entry for entry in candidates if (entry / "snapshots").is_dir()]
    if not entries:
        raise StudioError(f"{folder}: holds no models; make such a folder with `models export`, or File ▸ Models")
    pairs = []
    for entry in entries:
        files = [file for file in (entry / "snapshots").rglob("*") if file.is_file() and is_model_file(file.name)]
        for file in (*_weights_last(files), *filter(Path.is_file, [entry / MAIN_REF])):
            pairs.append((file, Path(constants.HF_HUB_CACHE, entry.name, file.relative_to(entry))))
    _copy(pairs, report)
    sources = [entry.name.removeprefix("models--").replace("--", "/") for entry in entries]
    for source in sources:
        note_fetched(source)
    return sources


def _is_copied(source: Path, target: Path) -> bool:
    """A commit's files never change, so one that differs is someone's work, and is refused."""
    with naming_file(target):
        if target.exists() and not filecmp.cmp(source, target, shallow=False):
            raise StudioError(f"{target}: differs from the model's own file; move it, or choose another folder")
        return target.exists()


def _copy(pairs: list[tuple[Path, Path]], report: Report) -> None:
    total = _total_bytes(source for source, _ in pairs)
    done = 0
    for source, target in pairs:
        with (
            naming_file(source),
            source.open("rb") as reading,
            replacing(target) as temporary,
            temporary.open("wb") as writing,
        ):
            while block := reading.read(_BLOCK_BYTES):
                done += writing.write(block)
                report(Progress("store", "Copying models", done, total))


def _remove_files(row: ModelRow) -> None:
    """Those of every commit that has them."""
    while links := _files(row):
        _delete(
            files=links,
            blobs=[Path(os.path.normpath(link.parent / link.readlink())) for link in links if link.is_symlink()],
        )


def _delete(*, repos: Iterable[Path] = (), files: Iterable[Path] = (), blobs: Iterable[Path] = ()) -> None:
    """Xet keeps the bytes in a store that all models share. The hub's client frees those that no other model uses."""
    DeleteCacheStrategy(
        expected_freed_size=0,
        repos=frozenset(repos),
        files=frozenset(files),
        blobs=frozenset(blobs),
        refs=frozenset(),
        snapshots=frozenset(),
        cache_dir=Path(constants.HF_HUB_CACHE),
    ).execute()


def _is_from_hub(row: ModelRow) -> bool:
    return bool(row.source and not Path(row.source).is_absolute())


def _files(row: ModelRow) -> list[Path]:
    """The files that were downloaded for a model."""
    folder = installed_folder(row) if _is_from_hub(row) else None
    if folder is None:
        return []
    if row.files:
        return _weights_last(folder / name for name in row.files)
    return _weights_last(file for file in folder.iterdir() if is_model_file(file.name))


def _weights_last(files: Iterable[Path]) -> list[Path]:
    """In this order, a copy that has the weights is complete."""
    return sorted(files, key=lambda file: (file.suffix == ".safetensors", file.stat().st_size))


def _conversions(row: ModelRow) -> list[Path]:
    """The ONNX files that the studio made from a model's weights."""
    folder = installed_folder(row) if row.kind in ("utterance", "detector", "base") else None
    return list(converted_folder().glob(f"{weights_key(folder)}-*.onnx")) if folder else []


def _total_bytes(files: Iterable[Path]) -> int:
    total = 0
    for file in files:
        with suppress(OSError):
            total += file.stat().st_size
    return total
