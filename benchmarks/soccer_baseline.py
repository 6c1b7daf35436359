"""A simple soccer captioner: the consensus of the training captions whose action and surroundings are most alike.

It writes a table for `evaluate`.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common import DATA
from commentary_studio.core.evaluation.metrics.tokens import soccer_tokens
from commentary_studio.core.formats.sheet import write_sheet
from commentary_studio.core.runs.soccer_data import read_soccer_table, samples_from_table
from commentary_studio.core.sports.placeholders import as_soccernet, as_template
from commentary_studio.models.soccer import consensus
from commentary_studio.models.soccer.context import context_of
from commentary_studio.models.soccer.vocabulary import Vocabulary

NEIGHBOURS = 120


def rows_of(split: str) -> list[tuple]:
    samples = samples_from_table(DATA / f"soccer/captions/{split}.csv", DATA / "soccer/SoccerNet", print)
    return [(s.half, action, line.text) for _, s in samples for action, line in zip(s.subjects, s.lines, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=("valid", "test"))
    parser.add_argument("output", type=Path)
    arguments, train = parser.parse_args(), rows_of("train")
    vocabulary = Vocabulary.of(tokens := [soccer_tokens(text) for *_, text in train], 1)
    contexts, labels = np.stack([context_of(*row[:2]) for row in train]), np.array([row[1].label for row in train])
    contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
    rows = [["action", "caption", "prediction"]]
    sheet, halves = read_soccer_table(DATA / f"soccer/captions/{arguments.split}.csv", DATA / "soccer/SoccerNet", print)
    found = {line: (each.half, action) for each in halves for line, action in each.rows.items()}
    for row in sheet.rows:
        half, action = found[row.line]
        same = np.flatnonzero(labels == action.label)
        nearest = same[np.argsort(-contexts[same] @ context_of(half, action), kind="stable")[:NEIGHBOURS]]
        best = consensus.ranked([tuple(vocabulary.numbers[word] for word in tokens[n]) for n in nearest], vocabulary)[0]
        made = as_soccernet(as_template(vocabulary.decode(best)), half.score_after(action))
        rows.append([action.label, sheet.cell(row, "text"), made])
    arguments.output.write_text(write_sheet(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
