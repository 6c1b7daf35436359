"""Faults in a track that are allowed, but that its editor should see."""

from collections.abc import Sequence
from functools import lru_cache

from commentary_studio.core.domain.commentary import MAX_WORDS_PER_SECOND, Utterance, count_words

_count_words = lru_cache(maxsize=65_536)(count_words)  # An edit re-checks its whole track.


def find_flags(lines: Sequence[Utterance]) -> dict[str, str]:
    """What is wrong with each flagged line, by its id. `lines` are in time order."""
    flags: dict[str, str] = {}
    reaching: Utterance | None = None
    for line in lines:
        if line.review == "rejected":
            continue
        pace = _count_words(line.text) * 1000 / (line.end_ms - line.start_ms)
        if pace > MAX_WORDS_PER_SECOND and "words" not in line.details:  # A transcribed line has been said.
            flags[line.id] = f"Too long to say: {pace:.1f} words a second"
        elif not line.text.strip():
            flags[line.id] = "No text"
        if reaching and line.start_ms < reaching.end_ms:
            for overlapping in (reaching, line):
                flags.setdefault(overlapping.id, "Overlaps another line")
        if reaching is None or line.end_ms > reaching.end_ms:
            reaching = line
    return flags
