"""Our BLEU and CIDEr against pycocoevalcap's, on 20,000 pairs of ActivityNet sentences; and the time of `agreement`."""

import random
import time
from collections.abc import Callable

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider

import commentary_studio
from benchmarks.common import DATA, run_cold
from commentary_studio import Track, Utterance
from commentary_studio.core.evaluation.metrics import coco
from commentary_studio.core.evaluation.metrics.agreement import agreement
from commentary_studio.core.evaluation.metrics.evaluation import Scorer, ScoringSettings

PAIRS = 20_000
# Videos, and lines a track: a team's study of short videos, and one long video. Each is also made ten times as large.
SIZES = ((300, 18), (3000, 18), (300, 180), (1, 200), (1, 2000), (1, 20_000))


def timed(score: Callable[[], float]) -> str:
    began = time.process_time()
    return f"{score():.6f} in {time.process_time() - began:.2f} s"


def time_agreement(texts: list[str]) -> None:
    """On synthetic tracks of real sentences. The time is linear if a line costs about the same at every size."""
    dice = random.Random(0)

    def track(lines: int) -> Track:
        starts = [4000 * number + dice.randrange(1000) for number in range(lines)]
        return Track("Synthetic", tuple(Utterance(start, start + 3000, dice.choice(texts)) for start in starts))

    def sacrebleu(pairs: list[tuple[Track, Track]], *, one_way: bool = False) -> float:
        scores, _ = agreement(pairs, Scorer(ScoringSettings(), print), lambda event: None, one_way=one_way)
        return scores[1].value

    for videos, lines in SIZES:
        pairs = [(track(lines), track(lines)) for _ in range(videos)]
        began = time.process_time()
        sacrebleu(pairs)
        seconds = time.process_time() - began
        each = 1000 * seconds / (2 * videos * lines)
        print(f"agreement, {videos:,} × {lines:,} lines: {seconds:.2f} s, {each:.2f} ms a line")
    pair = track(500), track(500)
    exact = (sacrebleu([pair], one_way=True) + sacrebleu([pair[::-1]], one_way=True)) / 2
    print(f"sacreBLEU of 500 lines: {sacrebleu([pair]):.3f} from the sample, {exact:.3f} from every pair")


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
    time_agreement(texts)


if __name__ == "__main__":
    main()
