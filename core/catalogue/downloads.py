"""Getting a model's files onto this machine, once. They go in Hugging Face's usual cache."""

import errno
import hashlib
import io
import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub import constants, errors
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, validate_repo_id  # type: ignore[attr-defined]
from tqdm import tqdm

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import as_file_name, change_stamp, fingerprint, move_into_place, write_atomically
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.catalogue.models import KOKORO_VOICES, ModelRow
from commentary_studio.core.jobs.messages import Notice, Progress, Report

MAIN_REF = Path("refs", "main")  # In a cache entry, it names the newest snapshot. A pinned download has none.
_SPARE_BYTES = 100_000_000  # A download must leave this much of the disk free.
_TIMEOUT_SECONDS = 20
_PROGRESS_STEPS = 200  # A download reports at most this often.
_STORAGE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
_NETWORK_LIBRARIES = ("httpx", "httpcore", "huggingface_hub")
_KINDS_WITHOUT_TOKENIZER = ("features", "detector", "base")  # A base model may have one, but in other files.
_MAIN = "main"
_BLOCK_BYTES = 65_536  # A break loses at most this much.


@dataclass(frozen=True)
class _Download:
    revision: str
    missing: dict[str, hub.HfFileMetadata | None]  # In the order in which they are fetched. None if it is there.
    total_bytes: int
    stored_bytes: int  # What earlier tries have left on disk.


def model_folder(row: ModelRow, report: Report) -> Path:
    """The folder that holds the model. The network is used only if it is not on disk yet."""
    return installed_folder(row) or _download(row, report)


def installed_folder(row: ModelRow) -> Path | None:
    """The model's folder, if all of its files are on this machine."""
    source = row.source or ""
    if Path(source).is_absolute():
        return Path(source)
    try:
        validate_repo_id(source)
    except errors.HFValidationError as error:
        raise StudioError(f"{source!r} is neither a folder nor a hub id such as owner/name") from error
    return next((folder for folder in _snapshots(row) if _is_complete(row, folder)), None)


def revision_of(folder: Path) -> str:
    """A trainer may keep its checkpoints in a folder called snapshots too."""
    is_from_hub = folder.parent.name == "snapshots" and re.fullmatch(r"[0-9a-f]{40}", folder.name)
    return folder.name if is_from_hub else "local"


def weights_key(folder: Path) -> str:
    """Names a model's weights in a cache. A folder of the user's has no revision, and may change."""
    if revision_of(folder) != "local":
        return revision_of(folder)[:12]
    # A fingerprint only samples a large file, and two checkpoints may differ in a few tensors.
    files = sorted([*folder.glob("*.safetensors"), *folder.glob("*config.json")])
    facts = [(file.resolve(), change_stamp(file), fingerprint(file)) for file in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]


def is_model_file(name: str) -> bool:
    """Pickles and Python files are not, since loading them would run their code. Kokoro's voices are bare numbers."""
    is_voice = name.removesuffix(".bin") in KOKORO_VOICES
    return is_voice or name.endswith((".json", ".txt", ".jinja", ".model", ".safetensors", ".onnx"))


def fetched_notes() -> Path:
    """A folder with an empty file for each model that the studio fetched, since other programs share the cache."""
    return data_folder() / "fetched-models"


def note_fetched(source: str) -> None:
    with suppress(StudioError):
        write_atomically(fetched_notes() / source.replace("/", "--"), b"")


def describe_size(size_bytes: float) -> str:
    if size_bytes >= 1e9:
        return f"{size_bytes / 1e9:.1f} GB"
    return f"{max(1, round(size_bytes / 1e6))} MB"


def cache_entry(row: ModelRow) -> Path:
    return Path(constants.HF_HUB_CACHE, "models--" + (row.source or "").replace("/", "--"))


def _snapshots(row: ModelRow) -> list[Path]:
    """Where a model may be, in order of choice. A copy of another commit than the pinned one goes on working."""
    snapshots = cache_entry(row) / "snapshots"
    main = []
    with suppress(OSError, ValueError):
        main = [snapshots / (cache_entry(row) / MAIN_REF).read_text(encoding="ascii").strip()]
    return [snapshots / row.commit, *main, *sorted(snapshots.glob("*"))] if row.commit else main


def _is_complete(row: ModelRow, folder: Path) -> bool:
    if not (row.files or (folder / "config.json").is_file()):
        return False
    try:
        needed = row.files or _transformers_files(row, folder)
    except (ValueError, KeyError, TypeError, AttributeError):
        return True  # Its index of weights is damaged, and loading the model will say so.
    return all((folder / name).is_file() for name in needed)


def _transformers_files(row: ModelRow, folder: Path) -> set[str]:
    """The files that a transformers model needs besides its config. A large one's weights are in several."""
    names = {"model.safetensors"}
    index = folder / "model.safetensors.index.json"
    if index.is_file():
        names = set(json.loads(index.read_bytes())["weight_map"].values())
    if row.kind not in _KINDS_WITHOUT_TOKENIZER:
        names |= {"tokenizer.json", "tokenizer_config.json"}
    return names


def _download(row: ModelRow, report: Report) -> Path:
    source = row.source or ""
    report(Progress("download", f"Looking up {row.title}"))
    try:
        download = _plan(row, report)
        _check_space(row, download.total_bytes - download.stored_bytes)
        _fetch(row, download, report)
    except errors.GatedRepoError as error:
        advice = "Accept its terms on its page there, and put your access token in the HF_TOKEN environment variable"
        raise StudioError(f"{source}: is a gated model on Hugging Face. {advice}.") from error
    except (errors.RepositoryNotFoundError, errors.DisabledRepoError) as error:
        raise StudioError(f"{source}: no such folder, and no such public model on Hugging Face") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _STORAGE_ERRORS:
            raise StudioError(f"{row.title} cannot be stored: {error.strerror}. {_storage_advice()}") from error
        if isinstance(error, OSError) or type(error).__module__.startswith(_NETWORK_LIBRARIES):
            raise StudioError(_network_advice(row, error)) from error
        raise
    folder = installed_folder(row)
    if folder is None:
        raise StudioError(f"{source}: lacks a config, a tokenizer or safetensors weights (pickles are never loaded)")
    note_fetched(source)
    return folder


def _plan(row: ModelRow, report: Report) -> _Download:
    try:
        return _look_up(row, row.commit or _MAIN)
    except errors.HfHubHTTPError as error:
        if not row.commit or error.response.status_code != HTTPStatus.NOT_FOUND:
            raise
    download = _look_up(row, _MAIN)
    lacking = f"{row.title} is pinned to commit {row.commit[:12]}, which Hugging Face or its mirror does not have."
    report(Notice(f"{lacking} Its newest version is downloaded instead, and may give other results."))
    return download


def _look_up(row: ModelRow, revision: str) -> _Download:
    """The weights come last, so that a folder that has them is complete."""
    source = row.source or ""
    missing = {}
    total_bytes = stored_bytes = 0
    for name in sorted(row.files or _hub_files(source, revision), key=lambda name: name.endswith(".safetensors")):
        file = hub.get_hf_file_metadata(hub.hf_hub_url(source, name, revision=revision), timeout=_TIMEOUT_SECONDS)
        total_bytes += file.size or 0
        snapshot = cache_entry(row) / "snapshots" / (file.commit_hash or revision)
        if (snapshot / name).is_file() or _blob(row, file).is_file():
            stored_bytes += file.size or 0
        elif (partial := _partial(_blob(row, file))).is_file():
            stored_bytes += partial.stat().st_size
        missing[name] = None if (snapshot / name).is_file() else file
    return _Download(revision, missing, total_bytes, stored_bytes)


def _blob(row: ModelRow, file: hub.HfFileMetadata) -> Path:
    """Where the hub's client keeps a file's content."""
    return cache_entry(row) / "blobs" / as_file_name(file.etag or "unknown")


def _partial(blob: Path) -> Path:
    return blob.with_name(f"{blob.name}.part")


def _hub_files(source: str, revision: str) -> list[str]:
    """The files of a transformers model. Subfolders and ONNX files hold other copies of its weights."""
    listing = hub.model_info(source, revision=None if revision == _MAIN else revision, timeout=_TIMEOUT_SECONDS)
    names = [file.rfilename for file in listing.siblings or ()]
    return [name for name in names if "/" not in name and is_model_file(name) and not name.endswith(".onnx")]


def _check_space(row: ModelRow, needed_bytes: int) -> None:
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(cache).free
    if free < needed_bytes + _SPARE_BYTES:
        needed = describe_size(needed_bytes + _SPARE_BYTES)
        raise StudioError(f"{row.title} needs {needed} of disk, and {describe_size(free)} is free. {_storage_advice()}")


def _fetch(row: ModelRow, download: _Download, report: Report) -> None:
    total = download.total_bytes
    done = download.stored_bytes
    label = f"Downloading {row.title} ({describe_size(total)}, once only)"

    def advance(size: float) -> None:
        nonlocal done
        step_before = done * _PROGRESS_STEPS // max(total, 1)
        done += int(size)
        if done * _PROGRESS_STEPS // max(total, 1) != step_before:
            report(Progress("download", label, min(done, total), total))

    report(Progress("download", label, done, total))
    for name, file in download.missing.items():
        if file and not _blob(row, file).exists():
            url = hub.hf_hub_url(row.source or "", name, revision=download.revision)
            _fetch_blob(url, _blob(row, file), file.size, advance)
        linked = Path(hub.hf_hub_download(row.source or "", name, revision=download.revision))
        if file and not linked.is_symlink():  # Windows may allow no link, and then the blob has been copied.
            _blob(row, file).unlink(missing_ok=True)


def _fetch_blob(url: str, blob: Path, size: int | None, advance: Callable[[float], None]) -> None:
    """Goes on from what an earlier try left. The hub's client would delete that, and start again."""
    partial = _partial(blob)
    blob.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(blob.with_name(f"{blob.name}.lock")), _in_small_blocks():
        while not blob.exists():
            with partial.open("ab") as file:
                kept = file.tell()
                if size is None or kept < size:
                    headers = build_hf_headers()
                    bar = _silent_bar(advance)
                    http_get(url, file, resume_size=kept, headers=headers, expected_size=size, tqdm_class=bar)
            if kept and not _is_intact(partial, blob.name, size):  # A crash may have damaged the earlier part.
                advance(-partial.stat().st_size)
                partial.unlink()
            else:
                move_into_place(partial, blob)


def _is_intact(path: Path, etag: str, size: int | None) -> bool:
    """A large file's ETag is its SHA-256."""
    if not re.fullmatch("[0-9a-f]{64}", etag):
        return size in (None, path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == etag


@contextmanager
def _in_small_blocks() -> Iterator[None]:
    before = constants.DOWNLOAD_CHUNK_SIZE
    constants.DOWNLOAD_CHUNK_SIZE = _BLOCK_BYTES
    try:
        yield
    finally:
        constants.DOWNLOAD_CHUNK_SIZE = before


def _silent_bar(advance: Callable[[float], None]) -> Any:
    """The hub's client reports progress only to a tqdm class. This one draws nothing and passes the bytes on."""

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
        "Connect to the internet and try again, which goes on from where it stopped. Or bring it from a machine that "
        "has it: see File ▸ Models, or `commentary-studio models export` and `import`."
    )
