"""Taking people's names off the work that leaves a project."""

import re
from collections.abc import Iterable
from dataclasses import replace

from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.details import without_details
from commentary_studio.core.domain.origin import Origin, origin_of
from commentary_studio.core.domain.tags import tags_by_tagger, with_tags
from commentary_studio.core.domain.takes import annotator_of, round_of, take_title

_SHORTEST_NAME = 3  # Anything shorter is an initial or a word such as "de".


class Aliases:
    """A number for each annotator and tagger, in the order in which they are asked for."""

    def __init__(self, videos: Iterable[Video]) -> None:
        """`videos` are all of the project's, since one annotator's work may name another's."""
        tracks = [track for video in videos for track in video.tracks]
        people = {annotator_of(track) for track in tracks}
        people |= {tagger for track in tracks for line in track.utterances for tagger in tags_by_tagger(line)}
        words = {word for name in people for word in (name, *name.split()) if len(word) >= _SHORTEST_NAME}
        names = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        self._as_spoken = re.compile(rf"\b(?:{names})\b")
        self._as_typed = re.compile(rf"(?<![^\W\d_])(?:{names})(?![^\W\d_])", re.IGNORECASE)  # As in "ana_take2".
        self._numbers: dict[str, int] = {}

    def of(self, name: str) -> str:
        return name and f"Annotator {self._numbers.setdefault(name.casefold(), len(self._numbers) + 1)}"

    def is_spoken_in(self, text: str) -> bool:
        return self._as_spoken.search(text) is not None

    def masked(self, text: str) -> str:
        """For labels and the names of files. Spoken words are never changed: a Will must not cost a set its verbs."""
        return self._as_typed.sub("annotator", text)

    def track(self, track: Track) -> Track:
        """Its name and origin. Its lines are left as they are."""
        alias = self.of(annotator_of(track))
        known = origin_of(track)
        origin = Origin(
            annotator=alias, round=round_of(track), language=known.language, speech_model=known.speech_model
        )
        name = take_title(alias, round_of(track)) if alias else track.kind.capitalize()
        return replace(track, name=name, origin=origin.as_mapping())

    def line(self, line: Utterance) -> Utterance:
        """A note is dropped, since free text may name anyone in any way."""
        tags = {self.of(tagger): list(map(self.masked, own)) for tagger, own in tags_by_tagger(line).items()}
        return with_tags(without_details(line, "note"), tags)
