"""Stores the recognisers' vectors for the phrases of the shipped playbooks. Run it after changing one of them."""

import torch

from commentary_studio.models.observers.activity import shipped_phrases
from commentary_studio.models.observers.loading import load_recognisers

if __name__ == "__main__":
    models = load_recognisers(torch.device("cpu"), lambda event: None)
    for model, texts in zip(models, shipped_phrases(), strict=True):
        model.phrases.shipped_file.parent.mkdir(exist_ok=True)
        model.phrases.shipped_file.write_bytes(model.phrases.packed(texts))
        print(f"{len(texts)} phrases in {model.phrases.shipped_file.name}")
