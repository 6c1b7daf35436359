"""Taking another project's work into this one. Nothing is added twice, and of two rival edits both are kept."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted, distinct_names
from commentary_studio.core.domain.choosing import is_same_video
from commentary_studio.core.domain.commentary import Notes, Track, Utterance, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import without_evidence
from commentary_studio.core.domain.edits import Edit, Item, Row
from commentary_studio.core.domain.library_edits import marks_of
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.evaluation.comparing import votes
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.project.lineage import digest_of
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from commentary_studio.core.review import spelling
from commentary_studio.core.review.states import note_of
from commentary_studio.core.teamwork.assignment import Assignment
from commentary_studio.core.tts import pronunciation


@dataclass(frozen=True)
class Merged:
    edit: Edit
    summary: str
    conflicts: int


def copy_sounds(project: Path, known: set[str], other: Path, report: Report) -> None:
    """The slow part, which comes first and needs no edit. `known` are the sounds that `project` has."""
    if other.exists() and other.samefile(project):
        raise StudioError(f"{other}: is this project; choose another annotator's")
    with Project(other, read_only=True) as theirs:
        wanted = sorted(sound_ids(theirs.contents) - known)
    with Sounds(project) as target, Sounds(other) as source:
        for number, sound_id in enumerate(wanted):
            for _ in target.copy_from(source, sound_id):
                report(Progress("store", f"Copying the recordings of {other.name}", number, len(wanted)))


def sound_ids(contents: Contents) -> set[str]:
    return {take.sound_id for video in contents.videos for track in video.tracks for take in contents.takes(track.id)}


def plan_merge(ours: Project, other: Path) -> Merged:
    with Project(other, read_only=True) as theirs:
        return _Merge(ours, theirs).plan()


class _Merge:
    def __init__(self, ours: Project, theirs: Project) -> None:
        self._projects, self._ours, self._theirs = (ours, theirs), ours.contents, theirs.contents
        self._we_replaced, self._they_replaced = ours.superseded(), theirs.superseded()
        self._before: list[Row] = []
        self._after: dict[str, Row] = {}
        self._added: Counter[str] = Counter()

    def plan(self) -> Merged:
        index = defaultdict(list)
        for known in self._ours.videos:
            for mark in marks_of(known):
                index[mark].append(known)
        example_id = Assignment.of(self._projects[1]).example_video_id
        for position, video in enumerate(self._theirs.videos, self._ours.next_position(None)):
            similar = (known for mark in marks_of(video) for known in index[mark])
            if video.id != example_id:
                self._video(next((known for known in similar if is_same_video(known, video)), None), video, position)
        settings, conflicts = self._settings(), self._added.pop("conflict", 0)
        summary = ", ".join(counted(count, noun) for noun, count in self._added.items() if count) or "nothing new"
        if conflicts:
            summary += f". {counted(conflicts, 'conflict')} kept both sides: see the lines with a note"
        inherited = self._they_replaced - self._we_replaced - self._current_digests()
        edit = Edit("Merge", tuple(self._before), tuple(self._after.values()), settings, inherited)
        return Merged(edit, summary, conflicts)

    def _current_digests(self) -> set[bytes]:
        rows = (row for video in self._ours.children(None) for row in self._ours.with_descendants(video.item.id))
        return {digest_of(row.item) for row in rows}

    def _settings(self) -> tuple[tuple[str, object, object], ...]:
        said, their_said = (project.setting(pronunciation.SETTING, {}) for project in self._projects)
        words, their_words = (project.setting(spelling.SETTING, []) for project in self._projects)
        ours, theirs = (project.settings_under(votes.PREFIX) for project in self._projects)
        self._added["vote"] += len(theirs.keys() - ours.keys())
        return (
            (pronunciation.SETTING, said, their_said | said),
            (spelling.SETTING, words, list(_union(words, their_words))),
            *((name, None, vote) for name, vote in theirs.items() if name not in ours),
        )

    def _video(self, ours: Video | None, theirs: Video, position: int) -> None:
        if ours is None:
            self._add(Row(replace(theirs, tracks=()), None, position), "video")
        else:
            our_row, their_row = replace(ours, tracks=()), replace(theirs, tracks=())
            if self._is_newer(their_row, our_row):
                self._update(replace(their_row, path=ours.path))
            elif digest_of(their_row) not in self._we_replaced:
                self._update(
                    replace(our_row, notes=_joined(ours.notes, theirs.notes), split=ours.split or theirs.split)
                )
        video_id, tracks = (ours or theirs).id, ours.tracks if ours else ()
        names = [track.name for track in tracks]
        for track_position, track in enumerate(theirs.tracks, self._ours.next_position(video_id)):
            if track.id in self._ours:
                self._track(self._ours.track(track.id), track)
            elif self._theirs.takes(track.id) or _wording(track) not in map(_wording, tracks):
                names = distinct_names([*names, track.name])
                self._add(Row(replace(track, name=names[-1], utterances=()), video_id, track_position), "track")
                for row in self._theirs.children(track.id):
                    self._add(row, "take" if isinstance(row.item, Take) else "line")

    def _track(self, ours: Track, theirs: Track) -> None:
        changes = len(self._before), len(self._after)
        for position, take in enumerate(self._theirs.takes(theirs.id), self._ours.next_position(ours.id)):
            if take.id not in self._ours:
                self._add(Row(take, ours.id, position), "take")
            elif self._is_newer(take, self._ours.row(take.id).item):
                self._update(take)
        self._lines(ours, theirs)
        if changes != (len(self._before), len(self._after)):
            check_unlocked(ours)
        if self._is_newer(replace(theirs, utterances=()), replace(ours, utterances=())):
            self._update(replace(theirs, utterances=(), hidden=ours.hidden))

    def _lines(self, ours: Track, theirs: Track) -> None:
        our_lines, their_lines = ({digest_of(line): line for line in track.utterances} for track in (ours, theirs))
        only_ours = {mark: line for mark, line in our_lines.items() if mark not in their_lines}
        # A version that each side has replaced with the other's is a conflict like any other.
        circular = {line.id for mark, line in their_lines.items() if mark in self._we_replaced} & {
            line.id for mark, line in only_ours.items() if mark in self._they_replaced
        }
        outdated = [line for mark, line in only_ours.items() if mark in self._they_replaced and line.id not in circular]
        rivals = [line for line in only_ours.values() if line not in outdated]
        self._before += [Row(line, ours.id) for line in outdated]
        changed = {line.id for line in outdated}
        for mark, line in their_lines.items():
            if mark in our_lines or (mark in self._we_replaced and line.id not in circular):
                continue
            clashing = [rival for rival in rivals if rival.id == line.id or _overlap(rival, line)]
            if clashing:
                self._conflict(ours.id, line, clashing)
            else:
                self._after[line.id] = Row(line, ours.id)
                changed.add(line.id)
        self._added["changed line"] += len(changed)

    def _conflict(self, track_id: str, theirs: Utterance, rivals: list[Utterance]) -> None:
        said = theirs.start_ms, theirs.end_ms, theirs.text, theirs.speaker, theirs.review == "rejected"
        for rival in rivals:
            if said == (rival.start_ms, rival.end_ms, rival.text, rival.speaker, rival.review == "rejected"):
                note = " / ".join(_union(note_of(rival).split(" / "), note_of(theirs).split(" / ")))
                review = theirs.review if rival.review == "unreviewed" else rival.review
                self._update(replace(rival, review=review, details=rival.details | ({"note": note} if note else {})))
                return
        # Its id comes from its content, so that merging again finds it there, or finds it dealt with.
        line = replace(theirs, id=str(uuid.uuid5(uuid.NAMESPACE_OID, digest_of(theirs).hex())), review="unreviewed")
        settled = digest_of(theirs)
        note = f"Conflict: {self._projects[1].path.stem} has this, {theirs.review}. {note_of(theirs)}".strip()
        line = replace(line, details=line.details | {"note": note})
        if line.id not in self._ours and digest_of(line) not in self._we_replaced:
            self._add(Row(line, track_id), "conflict")
            self._they_replaced |= {settled}

    def _is_newer(self, theirs: Item, ours: Item) -> bool:
        return (
            theirs.id == ours.id
            and digest_of(ours) in self._they_replaced
            and digest_of(theirs) not in self._we_replaced
        )

    def _add(self, row: Row, noun: str) -> None:
        self._after[row.item.id] = row
        self._added[noun] += 1

    def _update(self, item: Item) -> None:
        row = self._ours.row(item.id)
        if item != row.item:
            self._before += [] if item.id in self._after else [row]
            self._after[item.id] = replace(row, item=item)
            self._added["other change"] += 1


def _overlap(one: Utterance, other: Utterance) -> bool:
    return one.start_ms < other.end_ms and other.start_ms < one.end_ms


def _wording(track: Track) -> object:
    """What is the same when two people have imported one file."""
    lines = [replace(without_evidence(line), id="") for line in track.utterances]
    return track.kind, track.name, track.origin, lines


def _union(ours: Iterable[str], theirs: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys((*ours, *theirs))))


def _joined(ours: Notes, theirs: Notes) -> Notes:
    topic = "; ".join(_union(ours.topic.split("; "), theirs.topic.split("; ")))
    return Notes(topic=topic, names=_union(ours.names, theirs.names), avoid=_union(ours.avoid, theirs.avoid))
