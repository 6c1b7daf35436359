"""Getting the observers' models."""

import torch

from commentary_studio.core.catalogue.models import DEFAULT_DETECTOR, DEFAULT_FEATURES
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.features.base import Extractor
from commentary_studio.models.observers.watcher import Detectors
from commentary_studio.models.runtime.loading import model_cache


def load_detectors(device: torch.device, report: Report) -> Detectors:
    def extractor() -> Extractor:
        loaded: Extractor = model_cache.get(find_model(DEFAULT_FEATURES, "features"), device, report)
        return loaded

    return Detectors(model_cache.get(find_model(DEFAULT_DETECTOR, "detector"), device, report), extractor)
