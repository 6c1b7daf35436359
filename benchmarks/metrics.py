"""Our BLEU and CIDEr against pycocoevalcap's, on 20,000 pairs of ActivityNet sentences; and the time of `agreement`."""

import time
from collections.abc import Callable

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider

import commentary_studio
from benchmarks.common import DATA, run_cold
from commentary_studio.core.evaluation.metrics import coco

PAIRS = 20_000


def timed(score: Callable[[], float]) -> str:
    began = time.process_time()
    return f"{score():.6f} in {time.process_time() - began:.2f} s"


def main() -> None:
    files = [DATA / f"activitynet/val_{number}.json" for number in (1, 2)]
    texts = [
        line.text for file in files for video in commentary_studio.read(file) for line in video.tracks[0].utterances
    ]
    own, wanted = texts[:PAIRS], texts[-PAIRS:]
    theirs = {n: [text] for n, text in enumerate(wanted)}, {n: [text] for n, text in enumerate(own)}

    def tokens() -> tuple[list, list]:
        return [tuple(text.split()) for text in own], [[tuple(text.split())] for text in wanted]

    print("BLEU-4, ours:", timed(lambda: coco.bleu(*tokens())[3].value / 100))
    print("BLEU-4, pycocoevalcap:", timed(lambda: Bleu(4).compute_score(*theirs, verbose=0)[0][3]))
    print("CIDEr, ours:", timed(lambda: coco.cider(*tokens()).value / 100))
    print("CIDEr, pycocoevalcap:", timed(lambda: Cider().compute_score(*theirs)[0]))
    print(f"agreement: {run_cold('agreement', *files).seconds:.0f} s")


if __name__ == "__main__":
    main()
