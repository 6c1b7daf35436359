"""Writes the built-in commentary with one witness left out at a time, for `benchmarks.truth` to judge."""

import argparse
import warnings
from pathlib import Path
from unittest.mock import patch

from benchmarks.truth.generate import generate_one
from benchmarks.truth.videos import list_cases
from commentary_studio.models.observers.activity import Activities
from commentary_studio.models.observers.captions.lulls import Lulls
from commentary_studio.models.observers.second_opinion import SecondOpinion

ABLATIONS = {
    "without-xclip": patch.object(Activities, "_clip_logits", return_value=None),
    "without-second-opinions": patch.object(SecondOpinion, "_ask", return_value=[]),
    "without-captions": patch.object(Lulls, "within", return_value=()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="it gets a folder of lines for each ablation")
    parser.add_argument("--split", choices=("tuning", "held-out"), default="held-out")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, ablation in ABLATIONS.items():
        (options.folder / name).mkdir(parents=True, exist_ok=True)
        with ablation:
            for case in list_cases(options.split, copies=False):
                generate_one(case, options.folder / name)


if __name__ == "__main__":
    main()
