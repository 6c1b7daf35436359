"""Getting the observers' models."""

import torch

from commentary_studio.core.catalogue.models import DEFAULT_DETECTOR, DEFAULT_FEATURES
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.runs.models import find_model, recogniser_models
from commentary_studio.models.features.base import Extractor
from commentary_studio.models.features.recognisers import Recognisers
from commentary_studio.models.observers.watcher import Detectors
from commentary_studio.models.runtime.loading import model_cache


def load_detectors(device: torch.device, report: Report) -> Detectors:
    def extractor() -> Extractor:
        loaded: Extractor = model_cache.get(find_model(DEFAULT_FEATURES, "features"), device, report)
        return loaded

    return Detectors(model_cache.get(find_model(DEFAULT_DETECTOR, "detector"), device, report), extractor)


def load_recognisers(device: torch.device, report: Report) -> Recognisers:
    recognisers = Recognisers(*(model_cache.get(row, device, report, row.name) for row in recogniser_models()))
    for model in recognisers:
        model.prepare(report)
    return recognisers
