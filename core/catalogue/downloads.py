"""Getting a model's files onto this machine, once. They go in Hugging Face's usual cache."""

import errno
import io
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from tqdm import tqdm

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint, write_atomically
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.catalogue.models import ModelRow
from commentary_studio.core.jobs.messages import Progress, Report

_SPARE_BYTES = 100_000_000
_WAIT_SECONDS = 20


def model_folder(row: ModelRow, report: Report) -> Path:
    """The folder that holds the model. The network is used only if it is not on disk yet."""
    return installed_folder(row) or _download(row, report)


def installed_folder(row: ModelRow) -> Path | None:
    source = row.source or ""
    if Path(source).is_absolute():
        return Path(source)
    name = row.files[0] if row.files else "config.json"
    try:
        first = hub.try_to_load_from_cache(source, name)
    except errors.HFValidationError as error:
        raise StudioError(f"{source!r} is neither a folder nor a hub id such as owner/name") from error
    folder = Path(first).parents[name.count("/")] if isinstance(first, str) else None
    return folder if folder and _is_complete(row, folder) else None


def revision_of(folder: Path) -> str:
    return folder.name if folder.parent.name == "snapshots" else "local"


def weights_key(folder: Path) -> str:
    """Names a model's weights in a cache. A folder of the user's has no revision, and may change."""
    if revision_of(folder) != "local":
        return revision_of(folder)[:12]
    return "".join(fingerprint(file)[:12] for file in sorted(folder.glob("*.safetensors")))[:36]


def is_model_file(name: str) -> bool:
    """No pickle, and no code."""
    return name.endswith((".json", ".txt", ".jinja", ".model", ".safetensors", ".onnx"))


def fetched_notes() -> Path:
    """Has an empty file for each model that the studio fetched."""
    return data_folder() / "fetched-models"


def note_fetched(source: str) -> None:
    with suppress(StudioError):
        write_atomically(fetched_notes() / source.replace("/", "--"), b"")


def describe_size(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{max(1, round(size_bytes / 1e6))} MB"


def cache_entry(row: ModelRow) -> Path:
    return Path(constants.HF_HUB_CACHE, "models--" + (row.source or "").replace("/", "--"))


def _is_complete(row: ModelRow, folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    try:
        needed = (
            set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {"model.safetensors"}
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return True  # Loading it names the damage.
    if row.kind not in ("features", "detector", "base"):  # A base model's tokenizer may have other files.
        needed |= {"tokenizer.json", "tokenizer_config.json"}
    return all((folder / name).is_file() for name in row.files or needed)


def _download(row: ModelRow, report: Report) -> Path:
    source = row.source or ""
    report(Progress("download", f"Looking up {row.title}"))
    try:
        sizes = _file_sizes(row)
        _check_space(row, sum(sizes.values()))
        _fetch(row, sizes, report)
    except (errors.RepositoryNotFoundError, errors.DisabledRepoError) as error:
        raise StudioError(f"{source}: no such folder, and no such public model on Hugging Face") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise StudioError(f"{row.title} cannot be stored: {error.strerror}. {_storage_advice()}") from error
        if isinstance(error, OSError) or type(error).__module__.startswith(("httpx", "httpcore", "huggingface_hub")):
            raise StudioError(_network_advice(row, error)) from error
        raise
    folder = installed_folder(row)
    if folder is None:
        raise StudioError(f"{source}: lacks a config, a tokenizer or safetensors weights (pickles are never loaded)")
    note_fetched(source)
    return folder


def _file_sizes(row: ModelRow) -> dict[str, int]:
    """Sizes by name, weights last, so that a folder with its weights is complete."""
    source = row.source or ""
    names = row.files or [
        file.rfilename
        for file in hub.model_info(source, timeout=_WAIT_SECONDS).siblings or ()
        if "/" not in file.rfilename and is_model_file(file.rfilename) and not file.rfilename.endswith(".onnx")
    ]
    return {
        name: hub.get_hf_file_metadata(hub.hf_hub_url(source, name), timeout=_WAIT_SECONDS).size or 0
        for name in sorted(names, key=lambda name: name.endswith(".safetensors"))
    }


def _check_space(row: ModelRow, needed_bytes: int) -> None:
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(cache).free
    if free < needed_bytes + _SPARE_BYTES:
        needed = describe_size(needed_bytes + _SPARE_BYTES)
        raise StudioError(f"{row.title} needs {needed} of disk, and {describe_size(free)} is free. {_storage_advice()}")


def _fetch(row: ModelRow, sizes: dict[str, int], report: Report) -> None:
    total, done = sum(sizes.values()), 0
    label = f"Downloading {row.title} ({describe_size(total)}, once only)"

    def advance(size: float) -> None:
        nonlocal done
        before, done = done, done + int(size)
        if done * 200 // max(total, 1) != before * 200 // max(total, 1):
            report(Progress("download", label, min(done, total), total))

    report(Progress("download", label, 0, total))
    for name in sizes:
        hub.hf_hub_download(row.source or "", name, tqdm_class=_silent_bar(advance))


def _silent_bar(advance: Callable[[float], None]) -> Any:
    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0

        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), file=io.StringIO(), disable=True)

        def update(self, n: float | None = 1) -> None:
            advance(n or 0)

    return Bar


def _storage_advice() -> str:
    return f"Make room in {constants.HF_HUB_CACHE}, or set HF_HOME to a folder on another disk."


def _network_advice(row: ModelRow, error: Exception) -> str:
    size = f" ({describe_size(row.megabytes * 1e6)})" if row.megabytes else ""
    cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
    return (
        f"{row.title}{size} is not on this machine, and Hugging Face did not supply it ({cause}). "
        "Connect to the internet and try again, or bring it from a machine that has it: "
        "see File ▸ Models, or `commentary-studio models export` and `import`."
    )
