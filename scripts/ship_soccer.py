"""Copies a finished soccer run into resources, at half precision and without its data."""

import shutil
import sys
from pathlib import Path

from commentary_studio.models.runtime.weights import load_tensors, save_tensors

run, shipped = Path(sys.argv[1]), Path(__file__).parents[1] / "resources/soccer"
tensors, _ = load_tensors(run / "captioner.safetensors")
save_tensors(shipped / "captioner.safetensors", {name: tensor.half() for name, tensor in tensors.items()})
shutil.copy(run / "model.json", shipped)
