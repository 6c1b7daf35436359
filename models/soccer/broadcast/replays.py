"""A broadcast's replays: between two wipes, or pictures that were shown before."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from commentary_studio.models.observers.replays import first_showings

PER_SECOND = 10  # Thumbnails. A wipe is over in less than a second.
THUMBNAIL = (32, 18)

_FLASH = 8  # Thumbnails. A wipe is unlike the pictures so far before and after it.
_LEAST_FLASH = 22  # Levels of 255.
_ALIKE = 0.3  # Two flashes differ by less than this share of their own size if they are one animation.
_LEAST_WIPES = 4  # To learn the wipe's colours from.
_OWN_COLOUR = 12  # How many times more of a colour a wipe has than the rest of the video.
_LEAST_OWN_SHARE = 0.15
_APART = 2 * PER_SECOND
_LONGEST_SECONDS = 60
_SECONDS_OF_PLAY = 14  # With so much of the main camera's view, a stretch between two wipes is as likely live.
_REMEMBERED_SECONDS = 60
_COMPARED_SECONDS = 4
_STEP = 3

Seconds = tuple[float, float]


def replays_in(thumbnails: np.ndarray, is_wide: Sequence[bool], cuts: Sequence[int]) -> list[Seconds]:
    """`thumbnails` is (time, height, width, RGB). The others go by seconds."""
    replays = _between_wipes([index / PER_SECOND for index in _wipes(thumbnails)], is_wide)
    for span in _repeated(thumbnails, cuts):
        if not any(first - 2 < span[1] and span[0] < last + 2 for first, last in replays):
            replays.append(span)
    return sorted(replays)


def _wipes(thumbnails: np.ndarray) -> list[int]:
    """Each broadcaster has its own, so a wipe is known by being the same brief picture again and again."""
    if len(thumbnails) <= 2 * _FLASH:
        return []
    coarse = thumbnails[:, ::2, ::2].reshape(len(thumbnails), -1).astype(np.int16)
    change = np.abs(coarse[_FLASH:] - coarse[:-_FLASH]).mean(1)
    flash = np.pad(np.minimum(change[:-_FLASH], change[_FLASH:]), _FLASH)
    peaks = _peaks(flash, _LEAST_FLASH)
    around = np.array(
        [[own if flash[own] > 0.7 * flash[peak] else peak for own in range(peak - 3, peak + 4)] for peak in peaks], int
    )
    pictures = coarse[around]
    wipes = []
    for peak in peaks:
        errors = np.abs(pictures - coarse[peak]).mean(2).min(1) / np.minimum(flash[peaks], flash[peak])
        if any(abs(other - peak) > 1.5 * _APART for other, error in zip(peaks, errors, strict=True) if error < _ALIKE):
            wipes.append(peak)
    return _by_their_colours(thumbnails, wipes) if len(wipes) >= _LEAST_WIPES else wipes


def _by_their_colours(thumbnails: np.ndarray, wipes: list[int]) -> list[int]:
    """This also finds those that were caught between two thumbnails, or in a picture that an advertisement shrank."""
    red, green, blue = np.moveaxis(thumbnails.reshape(len(thumbnails), -1, 3) // 43, -1, 0)
    colours = 36 * red + 6 * green + blue
    usual = np.bincount(colours[::PER_SECOND].ravel(), minlength=216) / colours[::PER_SECOND].size
    theirs = np.bincount(colours[wipes].ravel(), minlength=216) / colours[wipes].size
    shares = (theirs > np.maximum(_OWN_COLOUR * usual, 0.002))[colours].mean(1)
    typical = float(np.median(shares[wipes]))
    if typical < _LEAST_OWN_SHARE:
        return wipes
    beside = np.pad(np.maximum(shares[: -2 * _FLASH], shares[2 * _FLASH :]), _FLASH)
    return _peaks(shares - beside, 0.4 * typical)


def _peaks(values: np.ndarray, least: float) -> list[int]:
    peaks: list[int] = []
    for index in np.flatnonzero(values > least).tolist():
        if values[index] == values[max(0, index - _FLASH) : index + _FLASH + 1].max() and not (
            peaks and index - peaks[-1] < _APART
        ):
            peaks.append(index)
    return peaks


def _between_wipes(wipes: Sequence[float], is_wide: Sequence[bool]) -> list[Seconds]:
    """Wipes pair off so as to take the least live play for replays. A missed one then upsets no other pair."""
    best: list[tuple[float, list[Seconds]]] = [(0, []), (0, [])]  # Using none of the wipes, the first, and so on.
    for first, last in pairwise(wipes):
        wide_seconds = sum(is_wide[round(first) : round(last)])
        merit = 1.5 - wide_seconds / _SECONDS_OF_PLAY - wide_seconds / (last - first) / 4
        merit = merit if last - first <= _LONGEST_SECONDS else 0
        paired = best[-2][0] + merit, [*best[-2][1], (first, last)]
        best.append(paired if merit > 0 and paired[0] > best[-1][0] else best[-1])
    return best[-1][1]


def _repeated(thumbnails: np.ndarray, cuts: Sequence[int]) -> Iterator[Seconds]:
    for cut, next_cut in zip(cuts, [*cuts[1:], len(thumbnails) // PER_SECOND], strict=False):
        old = thumbnails[max(0, cut - _REMEMBERED_SECONDS) * PER_SECOND : (cut - 1) * PER_SECOND : _STEP]
        new = thumbnails[cut * PER_SECOND : min(next_cut - 1, cut + _COMPARED_SECONDS) * PER_SECOND : _STEP]
        if first_showings(new, old):
            yield cut, min(next_cut, cut + _LONGEST_SECONDS / 3)
