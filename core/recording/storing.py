"""Moving sound into a project as a take. The sound goes first, and may take a while; an edit then adds the take."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Video, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit, Row
from commentary_studio.core.domain.library_edits import add_tracks
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.media.samples import in_blocks, mono_blocks, sound_facts
from commentary_studio.core.project.sounds import FULL_SCALE, Pcm, Sounds
from commentary_studio.core.recording.tape import Tape, now_as_text


def store_tape(project: Path, tape: Tape, report: Report) -> Take:
    label, alignment = tape.label, tape.alignment()
    blocks = _reporting(tape.blocks(alignment.gaps), "Storing the take", tape.samples, report)
    with Sounds(project) as sounds:
        count, peak = sounds.store(label.take_id, blocks, label.rate)
    start_ms, length_ms = alignment.start_ms - label.latency_ms, round(count / alignment.rate * 1000)
    return Take(
        id=label.take_id,
        sound_id=label.take_id,
        start_ms=start_ms,
        length_ms=max(1, min(length_ms, label.span[1] - start_ms) if label.span else length_ms),
        rate=alignment.rate,
        peak=peak,
        recorded_at=label.recorded_at,
        dropouts=len(alignment.gaps),
        wander_ms=alignment.wander_ms,
    )


def store_file(project: Path, path: Path, start_ms: int, report: Report) -> Take:
    (rate, length_ms), sound_id = sound_facts(path), new_id()
    blocks = (
        (block * FULL_SCALE).round().clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
        for block in in_blocks(mono_blocks(path, rate), 10 * rate)
    )
    with Sounds(project) as sounds:
        count, peak = sounds.store(
            sound_id, _reporting(blocks, f"Importing {path.name}", length_ms * rate // 1000, report), rate
        )
    if count * 1000 < rate:
        raise StudioError(f"{path}: has no sound that can be decoded")
    length_ms = count * 1000 // rate
    return Take(
        sound_id=sound_id, start_ms=start_ms, length_ms=length_ms, rate=rate, peak=peak, recorded_at=now_as_text()
    )


def _reporting(blocks: Iterable[Pcm], label: str, total: int, report: Report) -> Iterator[Pcm]:
    done = 0
    for block in blocks:
        report(Progress("store", label, min(done, total), total))
        done += len(block)
        yield block


def add_take(contents: Contents, video: Video, track: Track, take: Take, label: str = "Record") -> Edit:
    """Brings back the video and track if they are gone: a take is never left without a place."""
    edit = Edit(label, after=(Row(take, track.id, contents.next_position(track.id)),))
    if track.id in contents:
        return edit
    edit = add_tracks(contents, video.id, [replace(track, utterances=())], label).then(edit)
    if video.id in contents:
        return edit
    return Edit(label, after=(Row(replace(video, tracks=()), None, contents.next_position(None)),)).then(edit)
