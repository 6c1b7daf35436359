"""Scripted models in the catalogue, for tests of the window and of whole jobs. They download nothing."""

from dataclasses import replace
from pathlib import Path

from commentary_studio import models
from commentary_studio.core.base.folders import data_folder
from commentary_studio.core.catalogue import models as catalogue

SCRIPTED_MODEL = "scripted"
FOLDER = Path(__file__).parent
_OBSERVERS = {"detector": "scripted_models:BlindDetector", "features": "scripted_models:ColourFeatures"}


def add_to_catalogue(assign=setattr):
    """Adds a back end, and replaces the detector, the image encoder and the recognisers."""
    assign(models, "__path__", [*models.__path__, str(FOLDER)])  # A row's loader must be in that package.
    rows = []
    for row in catalogue.MODELS:
        if row.kind in _OBSERVERS:
            row = replace(row, loader=_OBSERVERS[row.kind], source=str(FOLDER))
        if row.kind == "recogniser":
            row = replace(row, loader="scripted_models:BlindRecogniser", source=str(FOLDER))
        rows.append(row)
    rows.append(catalogue.ModelRow(SCRIPTED_MODEL, "utterance", "Scripted", "scripted_models:Cartoon", str(FOLDER)))
    assign(catalogue, "MODELS", tuple(rows))


def hold_file():
    """While it exists, a job gets no further than the sample's last scene, in whichever process it runs."""
    return data_folder() / "hold"
