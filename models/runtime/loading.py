"""Turning catalogue rows into models, safely, and keeping them warm."""

import gc
import importlib
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import ModelRow, needed_by
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.models.runtime.devices import (
    free_gpu_memory,
    is_out_of_memory,
    precision_for,
    unless_out_of_memory,
)

REMOVAL_ADVICE = "If it was downloaded, `commentary-studio models remove` it, and it will download again"


class ModelCache:
    """Holds one loaded model of each kind, so that the next job starts at once and memory stays bounded."""

    def __init__(self) -> None:
        self._loaded: dict[str, tuple[tuple[ModelRow, torch.device], Any]] = {}

    def get(self, row: ModelRow, device: torch.device, report: Report, slot: str = "") -> Any:
        """A `slot` keeps it beside the usual model of its kind."""
        slot = slot or row.kind
        if slot not in self._loaded or self._loaded[slot][0] != (row, device):
            folder = model_folder(row, report) if row.source else None
            helpers = [self.get(other, device, report) for other in needed_by(row)]
            self._free(slot)
            if folder:
                report(Progress("load", f"Loading {row.title}"))
            module, _, name = row.loader.partition(":")
            loader = attrgetter(name)(importlib.import_module(f"commentary_studio.models.{module}"))
            arguments = (folder, device, *helpers) if folder else (row,) if row.own else ()
            self._loaded[slot] = (row, device), loader(*arguments)
        return self._loaded[slot][1]

    def _free(self, slot: str) -> None:
        if slot == "utterance":
            self._loaded.pop("judge", None)
        if slot in self._loaded:
            del self._loaded[slot]
            gc.collect()


model_cache = ModelCache()


def load_part(kind: Any, folder: Path, **options: Any) -> Any:
    """A config, tokenizer or network from a folder, with no download and none of the folder's code."""
    import transformers  # It takes seconds, and the soccer captioner does without it.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)
    except ImportError as error:
        cause = " ".join(str(error).split())[:200]
        raise StudioError(f"{folder}: needs a library that the studio does not install ({cause})") from error
    except Exception as error:  # Damage surfaces as almost any error, from several libraries.
        if is_out_of_memory(error):
            raise
        cause = str(error).strip().partition("\n")[0][:200]
        raise StudioError(f"{folder}: is not a model that can be loaded ({cause}). {REMOVAL_ADVICE}") from error


def load_network(
    kind: Any, folder: Path, device: torch.device, dtype: torch.dtype | None = None, **options: Any
) -> Any:
    """Attention is PyTorch's fused kind wherever the architecture has it, which is transformers' default."""
    dtype = dtype or precision_for(device)
    with unless_out_of_memory():
        return _network_on(device, kind, folder, dtype=dtype, **options)
    free_gpu_memory()  # Only now that the error is gone is the half-loaded network free.
    raise StudioError(f"{folder}: does not fit in the GPU's memory. Choose a smaller model, or the CPU.")


def _network_on(device: torch.device, kind: Any, folder: Path, **options: Any) -> Any:
    network, loading = load_part(kind, folder, use_safetensors=True, output_loading_info=True, **options)
    if loading["missing_keys"]:
        raise StudioError(f"{folder}: its weights are incomplete: {min(loading['missing_keys'])} is missing")
    return network.to(device).eval().requires_grad_(False)
