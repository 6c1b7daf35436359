"""`doctor`."""

import platform
from importlib.metadata import version
from typing import Annotated

import typer

from commentary_studio.app.cli.doctor_checks import run_checks
from commentary_studio.core.base.diagnosis import Finding, FindingState, exit_status_for
from commentary_studio.core.base.log import log_file
from commentary_studio.core.base.processes import claim_stdout

_MARKS: dict[FindingState, str] = {"ok": "ok", "optional": "optional", "missing": "MISSING"}


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print each result as one line of JSON.")] = False,
) -> None:
    """Check this computer. It exits with 1 if something that is not optional is missing."""
    findings = _print_as_json() if as_json else _print_as_text()
    raise typer.Exit(exit_status_for(findings))


def _print_as_text() -> list[Finding]:
    print(f"Commentary Studio {version('commentary-studio')} on {platform.platform()}")
    print(f"Log: {log_file()}\n")
    findings = []
    for finding in run_checks():
        print(f"{_MARKS[finding.state]:10}{finding.title:13}{finding.text}", flush=True)
        findings.append(finding)
    return findings


def _print_as_json() -> list[Finding]:
    findings = []
    with claim_stdout() as pipe:
        for finding in run_checks():
            pipe.write(finding.as_json_line())
            pipe.flush()
            findings.append(finding)
    return findings
