"""The options that tell the studio about a match, and spotting a video's actions."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from commentary_studio.app.cli.console import ProgressBar, warn
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import Score, actions_track, parse_score
from commentary_studio.core.domain.commentary import Match, Video
from commentary_studio.core.formats import workbook
from commentary_studio.core.formats.options import ReadOptions
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.sports.jobs import SpotJob, Spotted
from commentary_studio.core.sports.mark_tables import read_marks
from commentary_studio.core.sports.scoring import Rules
from commentary_studio.core.sports.sport import sport_file, sport_of, with_sport
from commentary_studio.core.sports.team_sheets import read_sheets

TABLES = (".csv", ".tsv", ".txt", *workbook.SUFFIXES)

SportName = Annotated[str, Option(metavar="NAME|FILE", help="The sport of a table of marks: see `sports`.")]
Teams = Annotated[str, Option(metavar="HOME,AWAY", help="The teams' names, in place of the scoreboard's.")]
TeamSheet = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="A list of the players, with their shirt numbers and the minutes of their goals and cards."
    ),
]
OpeningScore = Annotated[
    str, Option(metavar="HOME-AWAY", help="The score as the actions begin, such as 2-0. With sets, the set's own.")
]
OpeningSets = Annotated[str, Option(metavar="HOME-AWAY", help="The sets that were won before the marks begin.")]
BestOf = Annotated[
    int | None, Option(min=1, max=19, help="The most sets in the match, if not the sport's usual number.")
]
Period = Annotated[int | None, Option(min=1, max=19, help="The quarter or period in which the marks begin.")]
Kits = Annotated[str, Option(metavar="HOME,AWAY", help="The colours of their shirts, such as yellow,red.")]
TwoVoices = Annotated[
    bool, Option("--two-voices", help="For matches: add a second voice, which recalls earlier play in the lulls.")
]


@dataclass(frozen=True)
class MatchFacts:
    sport: str = ""
    teams: str = ""
    team_sheet: Path | None = None
    score: str = ""
    sets: str = ""
    best_of: int | None = None
    period: int | None = None
    kits: str = ""
    home_attacks: str = ""
    reading: ReadOptions = field(default_factory=ReadOptions, compare=False)

    @property
    def files(self) -> list[Path | None]:
        return [self.team_sheet, sport_file(self.sport) if self.sport else None]

    def marks_in(self, path: Path) -> list[Video]:
        """The list is empty unless a sport is named and the file is a table."""
        if not (self.sport and path.suffix.lower() in TABLES):
            return []
        return [read_marks(path, self.added_to(None) or Match(), warn, self.reading)]

    def given_to(self, video: Video) -> Video:
        match = self.added_to(video.match)
        if actions_track(video) and sport_of(match).marked.keys() != sport_of(video.match).marked.keys():
            raise StudioError(f"{video.name}: its actions are those of {sport_of(video.match).title.lower()}")
        return replace(video, match=match)

    def added_to(self, known: Match | None) -> Match | None:
        if self == MatchFacts():
            return known
        match = with_sport(known or Match(), self.sport, self.reading.encoding) if self.sport else known or Match()
        if self.teams:  # A sheet's headings then tell which side is which.
            home, away = _pair("--teams", self.teams, "names")
            match = replace(match, home=home, away=away)
        if self.team_sheet:
            sheets = read_sheets(self.team_sheet, match, self.reading.encoding)
            match = replace(sheets, home=match.home, away=match.away) if self.teams else sheets
        if self.kits:
            home, away = _pair("--kits", self.kits, "colours")
            match = replace(match, home_kit=home, away_kit=away)
        sport = sport_of(match)
        if (self.sets or self.best_of) and not sport.scoring.set:
            raise StudioError(f"--sets and --best-of are not for {sport.title.lower()}, which has no sets")
        if self.period and (sport.scoring.set or (sport.is_soccer and (self.period > 2 or match.game))):
            advice = "; give --sets" if sport.scoring.set else ""
            raise StudioError(f"--period {self.period} does not suit this match of {sport.title.lower()}{advice}")
        match = replace(
            match,
            opening_score=_score("--score", self.score) or match.opening_score,
            opening_sets=_score("--sets", self.sets) or match.opening_sets,
            best_of=self.best_of or match.best_of,
            half=self.period or match.half,
            home_attacks=self.home_attacks or match.home_attacks,
        )
        Rules(match).opening()
        return match


def _pair(option: str, text: str, what: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if len(set(filter(None, names))) != 2 or len(names) != 2:
        raise StudioError(f"{option} takes two {what} parted by a comma, the home side first: got {text!r}")
    return names


def _score(option: str, text: str) -> Score | None:
    if text and parse_score(text) is None:
        raise StudioError(f"{option} takes a score such as 2-0: got {text!r}")
    return parse_score(text)


def run_spotting(job: SpotJob, prefix: str = "") -> Spotted:
    from commentary_studio.models.soccer.broadcast.spotting import spot_actions

    with ProgressBar(prefix) as bar:
        made = Collector(bar)
        spot_actions(job, made)
    return made.latest(Spotted)


def no_scoreboard(video: Video) -> str:
    advice = "To mark its actions yourself, open it in the window and choose Commentary ▸ Sport ▸ Sport and Teams."
    return f"{video.path or video.name}: no scoreboard was found. {advice}"
