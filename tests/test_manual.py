"""The manual's links lead somewhere, and its commands are those that the program has."""

import re
import runpy
import shlex
from pathlib import Path

import typer

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("resources/*/README.md")]
REFERENCE = runpy.run_path(str(ROOT / "scripts/command_reference.py"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_command_reference_is_up_to_date():
    assert REFERENCE["PAGE"].read_text(encoding="utf-8") == REFERENCE["page"](), "run scripts/command_reference.py"


def test_every_link_finds_its_file_and_heading():
    lost = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                lost.append(f"{page.name}: {file}#{anchor}")
    assert not lost


def test_every_example_gives_options_that_its_command_has():
    commands = dict(REFERENCE["commands_in"](typer.main.get_command(REFERENCE["application_of"]())))
    unknown, count = [], 0
    for page in PAGES:
        text = page.read_text(encoding="utf-8").replace("\\\n", "")
        for example in re.findall(r"(?m)^\s*(?:commentary-studio|\./studio) (.*)", text):
            words = shlex.split(example, comments=True)
            command = commands.get(words[0]) or commands[" ".join(words[:2])]
            known = {name for own in command.params for name in (*own.opts, *own.secondary_opts)}
            unknown += [f"{page.name}: {word}" for word in words if re.match("--?[a-z]", word) and word not in known]
            count += 1
    assert count > 20 and not unknown
