"""How many errors of each kind each system has, and how far the taggers agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from commentary_studio.core.domain.commentary import Track
from commentary_studio.core.domain.tags import USUAL_TAGS, tags_by_tagger, tags_of
from commentary_studio.core.evaluation.metrics.systems import System, tagged_lines

Table = list[list[str]]


def tag_tables(systems: Sequence[System]) -> list[Table]:
    tracks = {system.name: [tagged_lines(case.track, system.basis) for case in system.stored] for system in systems}
    return list(filter(None, (_counts(tracks), _agreement_table(track for own in tracks.values() for track in own))))


def _counts(tracks_by_system: Mapping[str, Sequence[Track]]) -> Table:
    """It is empty if nothing has been tagged. A line counts once for a tag, however many taggers gave it."""
    tagged = {
        name: [line for track in tracks for line in track.utterances if tags_by_tagger(line)]
        for name, tracks in tracks_by_system.items()
    }
    if not any(tagged.values()):
        return []
    counts = [Counter(tag for line in lines for tag in tags_of(line)) for lines in tagged.values()]
    sizes = [len(lines) for lines in tagged.values()]
    rows = [["Error tags", *tagged], ["Videos", *(f"{len(own):,}" for own in tracks_by_system.values())]]
    totals = (sum(len(track.utterances) for track in own) for own in tracks_by_system.values())
    rows += [["Lines", *(f"{total:,}" for total in totals)], ["Lines looked at", *map(str, sizes)]]
    for tag in dict.fromkeys([*USUAL_TAGS, *(tag for own in counts for tag in own)]):
        rows.append(
            [tag, *(f"{own[tag]} ({own[tag] / max(1, size):.0%})" for own, size in zip(counts, sizes, strict=True))]
        )
    return rows


def _agreement_table(tracks: Iterable[Track]) -> Table:
    """Two taggers are compared on the lines that both have looked at."""
    pairs: dict[tuple[str, str], list[tuple[Sequence[str], Sequence[str]]]] = defaultdict(list)
    for track in tracks:
        for line in track.utterances:
            tags = tags_by_tagger(line)
            for one, other in combinations(sorted(tags), 2):
                pairs[one, other].append((tags[one], tags[other]))
    rows = []
    for (one, other), both in pairs.items():
        verdicts = {"any error": [(bool(first), bool(second)) for first, second in both]}
        for tag in dict.fromkeys(tag for first, second in both for tag in (*first, *second)):
            verdicts[tag] = [(tag in first, tag in second) for first, second in both]
        rows += [[f"{one} and {other}: {tag}", str(len(both)), *_agreement(own)] for tag, own in verdicts.items()]
    return [["Agreement between taggers", "Lines", "Same verdict", "Cohen's kappa"], *rows] if rows else []


def _agreement(verdicts: Sequence[tuple[bool, bool]]) -> tuple[str, str]:
    same = sum(first == second for first, second in verdicts) / len(verdicts)
    first_share, second_share = (sum(own) / len(verdicts) for own in zip(*verdicts, strict=True))
    by_chance = first_share * second_share + (1 - first_share) * (1 - second_share)
    return f"{same:.0%}", "n/a" if by_chance == 1 else f"{(same - by_chance) / (1 - by_chance):.2f}"
