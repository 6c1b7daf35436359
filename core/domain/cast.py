"""The project's cast. Each video's notes name the members who are in it, which is all that a model is told."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self, cast

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit

SETTING = "cast"  # It keeps the members in their order, and those who are in no video.


class Member(NamedTuple):
    name: str
    looks: str = ""  # How to know them, such as "woman in red".

    @classmethod
    def of(cls, entry: str) -> Self:
        name, _, looks = entry.partition(":")
        return cls(" ".join(name.split()), " ".join(looks.split()))

    @property
    def entry(self) -> str:
        return f"{self.name}: {self.looks}" if self.looks else self.name


def members_in(video: Video) -> list[Member]:
    return list(map(Member.of, video.notes.names))


def cast_of(contents: Contents, stored: Sequence[str] | None) -> list[Member]:
    """`stored` is the project's setting."""
    named = (member for row in contents.children(None) for member in members_in(cast(Video, row.item)))
    return list(dict.fromkeys([*map(Member.of, stored or ()), *named]))


def set_presence(
    contents: Contents, stored: Sequence[str] | None, member: Member, video_ids: Iterable[str], *, is_in: bool
) -> Edit:
    """A member who is new joins the cast."""
    _check(member)
    names = {}
    for video_id in video_ids:
        present = members_in(cast(Video, contents.row(video_id).item))
        if is_in != (member in present):
            names[video_id] = [*present, member] if is_in else [other for other in present if other != member]
    return _edit(contents, stored, [*cast_of(contents, stored), member], names)


def replace_member(contents: Contents, stored: Sequence[str] | None, old: Member, new: Member | None) -> Edit:
    """In every video. With None, the member leaves the cast."""
    if new:
        _check(new)

    def replaced(members: list[Member]) -> list[Member]:
        return list(filter(None, (new if member == old else member for member in members)))

    present = {row.item.id: members_in(cast(Video, row.item)) for row in contents.children(None)}
    names = {video_id: replaced(members) for video_id, members in present.items() if old in members}
    return _edit(contents, stored, replaced(cast_of(contents, stored)), names)


def _check(member: Member) -> None:
    if not member.name:
        raise StudioError("A member of the cast needs a name.")
    if ":" in member.name:
        raise StudioError("A name cannot have a colon in it.")


def _edit(
    contents: Contents, stored: Sequence[str] | None, members: list[Member], names: dict[str, list[Member]]
) -> Edit:
    def entries(listed: list[Member]) -> list[str]:
        return [member.entry for member in dict.fromkeys(listed)]

    before = tuple(map(contents.row, names))
    after = []
    for row in before:
        video = cast(Video, row.item)
        notes = replace(video.notes, names=tuple(entries(names[video.id])))
        after.append(replace(row, item=replace(video, notes=notes)))
    return Edit("Edit cast", before, tuple(after), settings=((SETTING, stored, entries(members)),))
