"""When a goal was scored. The board changes some seconds later, so the crowd and the cuts must say."""

from collections.abc import Iterator

import numpy as np

from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.domain.actions import GOAL, Action, score_text
from commentary_studio.core.sports.pitch import WIDE_VIEW
from commentary_studio.models.soccer.broadcast.crowd import STEPS_PER_SECOND, Crowd
from commentary_studio.models.soccer.broadcast.scores import Change
from commentary_studio.models.soccer.broadcast.viewing import Viewing

_LONGEST_LAG = 60  # Seconds from a goal to the last sight of the old score.
_USUAL_LAG = 15
_LEAST_ROAR_DB = 2.5
_CUT_LAG = 2.5  # The director leaves the main camera about so long after a goal.
_GUESSED_LAG = 4
_ROAR_LAG = 0.4
_APART = 15
_SHOT_SECONDS = 3
_BOARD_ALONE = 0.75
_UNSEEN_STEP = 0.55  # The board was away for several goals.


def goals_of(change: Change, earliest: float, viewing: Viewing, crowd: Crowd) -> Iterator[Action]:
    seconds = np.arange(max(earliest, change.last_before - _LONGEST_LAG), change.first_after, 1 / STEPS_PER_SECOND)
    seconds = seconds if len(seconds) else np.array([float(change.first_after)])
    # A goal is likeliest shortly before the old score was last seen. A later roar may be a replay's.
    moments = change.last_before + np.array([-_LONGEST_LAG, -1.5 * _USUAL_LAG, -_USUAL_LAG, 2, 6])
    likelihood = np.interp(seconds, moments, (0.15, 0.3, 1, 1, 0.6))
    rises = crowd.rises_db(seconds)
    cuts = [own for own in _cuts_to_close_ups(viewing) if seconds[0] <= own - _CUT_LAG <= seconds[-1]]
    has_cut = np.array([any(0 <= own - second <= 4 * _CUT_LAG for own in cuts) for second in seconds])
    merit = np.where(rises >= _LEAST_ROAR_DB, rises * likelihood * np.where(has_cut, 1.3, 1), 0)
    board = f"The scoreboard shows {score_text(change.score)} from {short_clock(1000 * change.first_after, 0)}."
    found = []
    for number in range(len(change.sides)):
        if merit.any():
            second = float(seconds[merit.argmax()]) - _ROAR_LAG
            found.append((second, 0.12, f"The crowd grows {rises[merit.argmax()]:.0f} dB louder."))
            merit[np.abs(seconds - second) < _APART] = 0
        elif cuts and number == 0:
            cut = max(cuts, key=lambda own: (np.interp(own - _CUT_LAG, seconds, likelihood), own))
            found.append((cut - _CUT_LAG, 0.04, "The picture cuts to a close-up."))
        else:
            second = change.first_after - 1 if number else change.last_before - _GUESSED_LAG
            found.append((max(seconds[0], second - _GUESSED_LAG * number), 0, "Its moment is a guess."))
    base = _BOARD_ALONE if len(change.sides) == 1 else _UNSEEN_STEP
    for (second, gain, witness), side in zip(sorted(found), change.sides, strict=True):
        yield Action(max(0, round(1000 * second)), GOAL, side, confidence=base + gain, witnesses=(board, witness))


def _cuts_to_close_ups(viewing: Viewing) -> list[int]:
    """Those that end a shot of the whole pitch. A pitch that is lit or worn unevenly has less green, hence the half."""
    grass = viewing.grass
    return [
        cut
        for cut in viewing.cuts
        if min(grass[max(0, cut - _SHOT_SECONDS) : cut]) >= WIDE_VIEW / 2 and grass[cut] < grass[cut - 1]
    ]
