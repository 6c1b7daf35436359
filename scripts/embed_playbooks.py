"""Stores the recognisers' vectors for the shipped playbooks and soccer shots. Run it after changing their phrases."""

import torch

from commentary_studio.models.observers.activity import shipped_phrases
from commentary_studio.models.observers.loading import load_recognisers
from commentary_studio.models.soccer.broadcast.shots import shot_phrases

if __name__ == "__main__":
    models = load_recognisers(torch.device("cpu"), lambda event: None)
    for_pictures, for_clips = shipped_phrases()
    for model, texts in zip(models, ([*for_pictures, *shot_phrases()], for_clips), strict=True):
        model.phrases.shipped_file.parent.mkdir(exist_ok=True)
        model.phrases.shipped_file.write_bytes(model.phrases.packed(texts))
        print(f"{len(texts)} phrases in {model.phrases.shipped_file.name}")
