"""A person's takes of lines, as clips that stand in for the synthetic voice."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import Excerpt
from commentary_studio.core.domain.line_takes import chosen_take, heard_ms, own_speed
from commentary_studio.core.media.loudness import levelled_speech
from commentary_studio.core.media.samples import PER_MS, Samples, at_speed, mix_into
from commentary_studio.core.project.connection import is_project
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import FULL_SCALE, Sounds
from commentary_studio.core.tts.speaker import Clip

MISSING_TAKE = "The sound of its take is not in this project"


@dataclass(frozen=True)
class RecordedClip(Clip):
    """Its `path` is the project's. It is never cached, so that a deleted voice is left nowhere."""

    excerpts: tuple[Excerpt, ...]
    speed: float

    def samples(self) -> Samples:
        first_ms = self.excerpts[0].at_ms
        speech = np.zeros((self.excerpts[-1].end_ms - first_ms) * PER_MS, np.float32)
        with Sounds(self.path) as sounds:
            for excerpt in self.excerpts:
                parts = [part.samples for part in sounds.whole(excerpt.sound_id)]
                if not parts:
                    raise StudioError(f"{self.path}: the sound of a take is missing from it")
                whole = levelled_speech(
                    (np.concatenate(parts) / FULL_SCALE).astype(np.float32)
                )  # So split halves match.
                heard = whole[excerpt.from_ms * PER_MS :][: excerpt.length_ms * PER_MS]
                mix_into(speech, heard, (excerpt.at_ms - first_ms) * PER_MS)
        return at_speed(speech, self.speed)


@dataclass(frozen=True)
class Recordings:
    """Where the sounds of lines' takes are. It holds no connection, so any thread may use it."""

    project: Path | None = None

    @classmethod
    def of(cls, project: Project) -> "Recordings":
        return cls(project.path)

    @classmethod
    def read(cls, path: Path) -> "Recordings":
        """A commentary file of any other kind has none."""
        return cls(path.resolve() if path.is_file() and is_project(path) else None)

    def clips(self, lines: Iterable[Utterance]) -> dict[str, Clip]:
        """The chosen takes whose sound is here, by their lines' ids."""
        chosen = [(line, take) for line in lines if (take := chosen_take(line))]
        if not chosen or self.project is None:
            return {}
        with Sounds(self.project) as sounds:
            stored = sounds.ids()
        return {
            line.id: RecordedClip(self.project, heard_ms(line, take), take.excerpts, own_speed(line))
            for line, take in chosen
            if all(excerpt.sound_id in stored for excerpt in take.excerpts)
        }


NO_RECORDINGS = Recordings()
