"""Choosing the model that `auto` stands for: the best one that fits the GPU."""

import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import installed_folder, model_folder
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE, ModelRow, find_pretrained, models_of
from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Notice, Report

# CUDA's libraries come to hold up to about this much once a model has run, and PyTorch does not count it as ours.
_UNCOUNTED_BYTES = 1_000_000_000
# An Apple GPU shares the main memory with the window, the voices and other programs.
_SHARED_BYTES = 2_000_000_000
_chosen: dict[torch.device, ModelRow] = {}


def best_model(device: torch.device, preset: str = "auto", precision: Precision = "auto") -> ModelRow:
    """The model that `automatic_model` tries first. Nothing is downloaded."""
    return next(iter(_fitting(device, preset, precision)), find_pretrained(DEFAULT_UTTERANCE, "utterance"))


def automatic_model(device: torch.device, preset: str, report: Report, precision: Precision = "auto") -> ModelRow:
    """A larger model is downloaded here, so that another can be named in a notice if that fails."""
    default = find_pretrained(DEFAULT_UTTERANCE, "utterance")
    fitting = _fitting(device, preset, precision)
    if not fitting:
        return default
    best = fitting[0]
    _chosen[device] = best
    try:
        model_folder(best, report)
    except StudioError as error:
        small = [row for row in models_of("utterance") if row.megabytes and not row.gpu_megabytes]
        instead = next(filter(installed_folder, [*fitting[1:], default, *small]), default)
        report(Notice(f"{instead.title} is used instead of {best.title}, the best model that fits this GPU. {error}"))
        return instead
    return best


def _fitting(device: torch.device, preset: str, precision: Precision) -> list[ModelRow]:
    """The larger models that may be used. The best is first, which is the largest."""
    if device.type == "cpu" or preset == "fast":
        return []
    room = _room(device)

    def fits(row: ModelRow) -> bool:
        needed = row.gpu_megabytes * 1e6 * (2 if precision == "full" else 1)
        is_in_use = device.type == "cuda" and row == _chosen.get(device)
        return needed <= room + (_UNCOUNTED_BYTES if is_in_use else 0)

    rows = [row for row in models_of("utterance") if row.gpu_megabytes and fits(row)]
    return sorted(rows, key=lambda row: row.gpu_megabytes, reverse=True)


def _room(device: torch.device) -> int:
    """In bytes. What this process holds is free for its next model, and must not change the choice between jobs."""
    if device.type == "mps":
        # macOS keeps little memory free, so the measure is the share that Metal lets a program use.
        return torch.mps.recommended_max_memory() - _SHARED_BYTES
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
