"""How true lines are to captioned clips, by the similarity of sentence embeddings.

Similarity is the mean cosine between a line and its clip's caption, with its standard error. "Own clip" is the share of
lines that are nearer to their own clip's caption than to any other in the split. The valid split was used in tuning.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.common import DATA, run_cold
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE, base_model
from commentary_studio.models.runtime.loading import load_network, load_part

# The first also ranks an adapter's drafts, which may flatter them. The second has no part in making any line.
JUDGES = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2")


@torch.inference_mode()
def embed(judge: str, texts: list[str]) -> torch.Tensor:
    """Unit vectors by any sentence-transformers model. The studio's own encoder runs only MiniLM."""
    folder = model_folder(base_model(judge), lambda event: None)
    batch = load_part(AutoTokenizer, folder)(texts, padding=True, truncation=True, return_tensors="pt")
    states = load_network(AutoModel, folder, torch.device("cpu"))(**batch).last_hidden_state.float()
    return torch.nn.functional.normalize((states * batch.attention_mask[..., None]).sum(1), dim=-1)


def report(table: Path) -> None:
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    lines, captions = [row["prediction"] for row in rows], [row["text"] for row in rows]
    print(f"{len(rows)} clips, {sum(len(line.split()) for line in lines) / len(rows):.1f} words a line")
    for judge in JUDGES:
        vectors = embed(judge, lines + captions)
        cosines = vectors[: len(rows)] @ vectors[len(rows) :].T
        own, nearest = cosines.diag(), (cosines.argmax(1) == torch.arange(len(rows))).float().mean()
        print(f"{judge}: similarity {own.mean():.3f} ± {own.std() / len(rows) ** 0.5:.3f}, own clip {nearest:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=("valid", "test"))
    parser.add_argument("--model", default=DEFAULT_UTTERANCE)
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--keep", type=Path, help="a file for the predictions")
    options = parser.parse_args()
    table, output = DATA / "clips" / f"{options.split}.csv", options.keep or Path(tempfile.mkdtemp(), "predictions.csv")
    cost = run_cold(
        "predict",
        "utterance",
        table,
        "--model",
        options.model,
        "--preset",
        options.preset,
        "--precision",
        options.precision,
        "-o",
        output,
    )
    print(f"Made in {cost.seconds:.0f} s and {cost.peak_gigabytes:.2f} GB")
    report(output)


if __name__ == "__main__":
    main()
