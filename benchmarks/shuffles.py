"""Whether predictions fit their own rows: their similarity, against that of 20 shuffles of the same lines.

A model whose lines depend on the video scores better than all 20 shuffles.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from commentary_studio.core.evaluation.metrics.similarity import Similarity


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="As `predict utterance` writes them.")
    similarity, dice = Similarity(lambda event: None), np.random.default_rng(0)
    for table in parser.parse_args().tables:
        rows = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))
        lines, references = [row["prediction"] for row in rows], [[row["text"]] for row in rows]
        own = similarity.measure(lines, references).value
        shuffled = [similarity.measure(dice.permutation(lines).tolist(), references).value for _ in range(20)]
        beaten = sum(own > other + 1e-6 for other in shuffled)
        print(f"{table.name}: {own:.3f}, beating {beaten} of 20 (mean {np.mean(shuffled):.3f})")


if __name__ == "__main__":
    main()
