"""METEOR and SPICE, through pycocoevalcap. They alone need Java."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from commentary_studio.core.evaluation.metrics.coco import References
from commentary_studio.core.evaluation.metrics.scores import Measure, Unscorable, mean_of
from commentary_studio.core.evaluation.metrics.tokens import Tokens


def _check_installed() -> None:
    if not find_spec("pycocoevalcap"):
        raise Unscorable("it needs the `java` extra: pip install pycocoevalcap")
    if not shutil.which("java"):
        raise Unscorable("it needs Java, which is not on the PATH")


def _coco_input(hypotheses: Sequence[Tokens], references: References) -> tuple[dict[int, list[str]], ...]:
    """pycocoevalcap takes the references and then the hypotheses, each as lists of texts under a line's number."""

    def text_of(tokens: Tokens) -> str:
        return " ".join(tokens).replace("|", " ")  # METEOR's protocol separates texts with bars.

    reference_texts = {number: list(map(text_of, others)) for number, others in enumerate(references)}
    texts = {number: [text_of(tokens)] for number, tokens in enumerate(hypotheses)}
    return reference_texts, texts


class Meteor:
    """METEOR's Java program takes seconds to start, so it is kept running."""

    def __init__(self) -> None:
        self._scorer: Any = None

    def measure(self, hypotheses: Sequence[Tokens], references: References) -> Measure:
        if self._scorer is None:
            _check_installed()
            from pycocoevalcap.meteor.meteor import Meteor as Scorer

            self._scorer = Scorer()
        try:
            overall, each = self._scorer.compute_score(*_coco_input(hypotheses, references))
        except (OSError, ValueError) as error:
            self._scorer.lock.release()  # Left held, it would hang the program's exit.
            raise Unscorable(f"METEOR's Java program failed: {error}") from error
        return replace(mean_of(each, scale=100), overall=100 * overall)


def spice(hypotheses: Sequence[Tokens], references: References) -> Measure:
    _check_installed()
    from pycocoevalcap.spice.spice import Spice

    try:
        with redirect_stdout(sys.stderr):
            _, each = Spice().compute_score(*_coco_input(hypotheses, references))
    except (OSError, subprocess.CalledProcessError) as error:
        needs = "it downloads Stanford CoreNLP on first use, and needs Java 8 to 14"
        raise Unscorable(f"SPICE failed ({error}); {needs}") from error
    return mean_of(np.nan_to_num([line["All"]["f"] for line in each]), scale=100)
