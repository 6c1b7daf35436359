"""The options that tell the studio about a match, and spotting a video's actions."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from commentary_studio.app.cli.console import ProgressBar
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.actions import parse_score
from commentary_studio.core.domain.commentary import Match, Video
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.soccer.jobs import SpotJob, Spotted
from commentary_studio.core.soccer.team_sheets import read_sheets

Teams = Annotated[str, Option(metavar="HOME,AWAY", help="The teams' names, in place of the scoreboard's.")]
TeamSheet = Annotated[Path | None, Option(metavar="FILE", help="The players, and what each did in which minute.")]
OpeningScore = Annotated[str, Option(metavar="HOME-AWAY", help="The score as a file of actions begins, such as 2-0.")]


def with_facts(match: Match | None, teams: str, team_sheet: Path | None, score: str = "") -> Match | None:
    if team_sheet:
        match = read_sheets(team_sheet, match or Match())
    if teams:
        names = [name.strip() for name in teams.split(",")]
        if len(set(filter(None, names))) != 2 or len(names) != 2:
            raise StudioError(f"--teams takes two names parted by a comma, the home side first: got {teams!r}")
        match = replace(match or Match(), home=names[0], away=names[1])
    if score:
        if parse_score(score) is None:
            raise StudioError(f"--score takes a score such as 2-0: got {score!r}")
        match = replace(match or Match(), opening_score=parse_score(score))
    return match


def run_spotting(job: SpotJob, prefix: str = "") -> Spotted:
    from commentary_studio.models.soccer.broadcast.spotting import spot_actions

    with ProgressBar(prefix) as bar:
        made = Collector(bar)
        spot_actions(job, made)
    return made.latest(Spotted)


def no_scoreboard(video: Video) -> str:
    advice = "To mark its actions yourself, open it in the window and choose Soccer ▸ Teams and Starting Score."
    return f"{video.path or video.name}: no scoreboard was found. {advice}"
