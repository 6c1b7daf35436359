"""What a broadcast's captions say: who scored, who was booked, who came on, and that a half is over."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import groupby

from commentary_studio.core.domain.actions import END_OF_HALF, GOAL, REDS, SIDES, SUBSTITUTION, YELLOW
from commentary_studio.core.domain.commentary import Match
from commentary_studio.models.soccer.broadcast.rows import clustered
from commentary_studio.models.soccer.broadcast.teams import is_same_team, letters_of
from commentary_studio.models.soccer.broadcast.viewing import Graphic

NAME = "Name"  # These two labels are of captions that tell of no action.
LISTED = "Listed scorer"
_HEADINGS = {
    REDS[1]: r"(?:second|2nd) yellow(?: card)?|gelb-rot",
    REDS[0]: r"red ?card|sent off|rote karte|tarjeta roja|carton rouge|cartão vermelho|espulso",
    YELLOW: r"yellow ?card|booked|booking|gelbe karte|tarjeta amarilla|carton jaune|cartão amarelo|ammonito",
    SUBSTITUTION: r"substitution|wechsel|cambio|sustitución|remplacement|substituição|sostituzione",
    END_OF_HALF: r"half[- ]?time|full[- ]?time|halbzeit|endstand|descanso|mi-temps|intervalo",
    GOAL: r"goals?|goalscorer|scorer|gol|tor|buteur",
}
_ON = re.compile(r"^\W*(?:on|in)\b|\b(?:on|in)\W*$", re.IGNORECASE)
_OFF = re.compile(r"^\W*(?:off|out)\b|\b(?:off|out)\W*$", re.IGNORECASE)
_MINUTE = re.compile(r"(\d{1,3})(?: ?\+ ?\d+)?(?:['’′]|$)")  # Its mark is small, and often lost.
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[.'’-]| (?=[^\W\d_]))*")
# A row with one of these words gives figures, or is about someone who is not playing.
_NOT_A_NAME = re.compile(
    r"\b(?:season|tournament|match(?:es)?|games?|league|cup|assists?|shots?|coach|manager|referee|next|misses|live|replay"
    r"|possession|corners|fouls|cards|disallowed|check|var|own|penalty|line|technology)\b",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"\d{1,2} +[^\d]+")
_LISTED = re.compile(r"(?:\d{1,3}(?:\+\d+)?['’′]?,? +)+[^\d()]+|[^\d()]+(?:\d{1,3}(?:\+\d+)?['’′]?,? *)+")
_LOST_SPACE = re.compile(r"(?<=[a-z.])(?<!\bMc)(?<!\bMac)(?=[A-Z])")
_SAME_CAPTION_SECONDS = 12
_MOST_SIGHTINGS = 10  # Text that is seen more often in two minutes is a logo or an advertisement.


@dataclass(frozen=True)
class Caption:
    second: int
    label: str
    text: str
    side: str = ""
    player: str = ""
    replaced: str = ""
    minute: int | None = None
    is_worded: bool = True  # Otherwise only an icon or a minute says what it is.
    goals: int = 0
    arrow: str = ""  # "on" or "off", beside a lone name.


def captions_in(graphics: Sequence[Graphic], match: Match, codes: Sequence[str]) -> list[Caption]:
    """`codes` are the teams as the scoreboard has them, the home side first."""
    sightings = Counter(place for place, _ in {(_place_of(own), own.second // 3) for own in graphics})

    def is_of_a_caption(graphic: Graphic) -> bool:
        text = graphic.row.text
        return sightings[_place_of(graphic)] <= _MOST_SIGHTINGS or bool(
            _label_in(text) or _side_named(text, match, codes)
        )

    captions: list[Caption] = []
    for _, shown in groupby(filter(is_of_a_caption, graphics), lambda graphic: graphic.second):
        for block in clustered(list(shown), _are_one_block):
            block.sort(key=lambda own: own.row.box.top)
            if caption := _caption_of(block, match, codes) or _name_caption(block, match, codes):
                _add(captions, caption)
            else:
                captions += _scorers_in(block, match, codes)
    return captions


def _name_caption(block: list[Graphic], match: Match, codes: Sequence[str]) -> Caption | None:
    """A shirt number and a name, or a name from a team sheet, alone on the top row of a caption."""
    first, *others = block
    names = list(_names_in(first.row.text, match, codes))
    if len(names) != 1 or not first.is_low or any(_LISTED.fullmatch(own.row.text) for own in others):
        return None
    arrow = first.icon if first.icon in ("on", "off") else ""
    caption = _on_the_sheet(Caption(first.second, NAME, first.row.text, player=names[0], arrow=arrow), match)
    return caption if caption.side or _NUMBERED.fullmatch(first.row.text.strip()) else None


def _scorers_in(block: list[Graphic], match: Match, codes: Sequence[str]) -> list[Caption]:
    """A list of names with minutes. Each caption has the whole list's number of goals."""
    rows = [own.row.text for own in block if _LISTED.fullmatch(own.row.text)]
    named = [(text, names[0]) for text in rows if len(names := list(_names_in(text, match, codes))) == 1]
    goals = [(text, name, int(minute)) for text, name in named for minute in re.findall(r"(?<![+\d])\d{1,3}", text)]
    if sum(any(mark in text for mark in "'’′") for text, _ in named) < 2:
        return []
    return [
        _on_the_sheet(Caption(block[0].second, LISTED, text, player=name, minute=minute, goals=len(goals)), match)
        for text, name, minute in goals
    ]


def _place_of(graphic: Graphic) -> tuple[str, int, int]:
    box = graphic.row.box
    return letters_of(graphic.row.text), graphic.second // 120, round(box.top / 20)


def _label_in(text: str) -> str:
    return next((label for label, words in _HEADINGS.items() if re.search(rf"(?i)\b(?:{words})\b(?!\.)", text)), "")


def _are_one_block(one: Graphic, other: Graphic) -> bool:
    across, down = one.row.box.gaps_to(other.row.box)
    height = max(one.row.box.height, other.row.box.height)
    return across < 3 * height and down < 1.2 * height


def _add(captions: list[Caption], new: Caption) -> None:
    """A caption is read several times, and the fullest reading is kept."""
    for index, old in enumerate(captions):
        is_same_player = not (old.player and new.player) or is_same_team(old.player, new.player)
        if old.label == new.label and new.second - old.second <= _SAME_CAPTION_SECONDS and is_same_player:
            fullest = max(
                old, new, key=lambda own: (len(own.player.split()), bool(own.replaced), bool(own.side), own.arrow)
            )
            captions[index] = replace(fullest, second=old.second)
            return
    captions.append(new)


def _caption_of(block: list[Graphic], match: Match, codes: Sequence[str]) -> Caption | None:
    text = " / ".join(" ".join(own.row.text.split()) for own in block)
    second = block[0].second
    label = _label_in(text)
    if label == END_OF_HALF:
        return Caption(second, label, text)
    people = [(name, own) for own in block for name in _names_in(own.row.text, match, codes)]
    coming = [name for name, own in people if own.icon == "on" or _ON.search(own.row.text)]
    going = [name for name, own in people if own.icon == "off" or _OFF.search(own.row.text)]
    sides = {side for own in block for side in _side_named(own.row.text, match, codes)}
    caption = Caption(second, label, text, side=sides.pop() if len(sides) == 1 else "", is_worded=bool(label))
    if len(coming) == len(going) == 1 and coming != going:
        return _on_the_sheet(replace(caption, label=SUBSTITUTION, player=coming[0], replaced=going[0]), match)
    if label == SUBSTITUTION:
        return caption
    if len(people) != 1:
        return caption if label and label != GOAL and not people and caption.side else None
    name, graphic = people[0]
    minutes = _MINUTE.findall(graphic.row.text)
    if not label and graphic.is_low:
        label = {"yellow card": YELLOW, "red card": REDS[0]}.get(graphic.icon or "", GOAL if minutes else "")
    caption = replace(caption, label=label, player=name, minute=int(minutes[-1]) if minutes else None)
    return _on_the_sheet(caption, match) if label else None


def _phrases(text: str) -> Iterator[str]:
    for words in _HEADINGS.values():
        text = re.sub(rf"(?i)\b(?:{words})\b", "  ", text)
    return (found.strip(" -'’") for found in _NAME.findall(_OFF.sub("", _ON.sub("", text))))


def _side_named(text: str, match: Match, codes: Sequence[str]) -> list[str]:
    names = zip(SIDES, (match.home, match.away), codes, strict=True)
    phrases = [letters_of(phrase) for phrase in _phrases(text)]
    return [side for side, *own in names if any(get_close_matches(letters_of(name), phrases, 1, 0.85) for name in own)]


def _names_in(text: str, match: Match, codes: Sequence[str]) -> Iterator[str]:
    for phrase in _phrases(text):
        is_team = _side_named(phrase, match, codes)
        if len(letters_of(phrase)) >= 3 and len(phrase.split()) <= 4 and not (is_team or _NOT_A_NAME.search(phrase)):
            yield " ".join(word.title() if word.isupper() else word for word in _LOST_SPACE.sub(" ", phrase).split())


def _on_the_sheet(caption: Caption, match: Match) -> Caption:
    """A name that is on a team sheet takes its spelling from there, and tells the side."""
    squads = dict(zip(SIDES, (match.home_players, match.away_players), strict=True))

    def listed(name: str) -> list[tuple[str, str]]:
        return [
            (side, player)
            for side, squad in squads.items()
            for player in squad
            if get_close_matches(letters_of(name), [letters_of(own) for own in (player, *player.split()[1:])], 1, 0.85)
        ]

    players = listed(caption.player)
    replaced = listed(caption.replaced) if caption.replaced else []
    if len(players) == 1:
        caption = replace(caption, side=caption.side or players[0][0], player=players[0][1])
    return replace(caption, replaced=replaced[0][1]) if len(replaced) == 1 else caption
