"""The manual's command reference is the one that the commands give."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "scripts/command_reference.py"


def test_the_page_is_up_to_date():
    script = runpy.run_path(str(SCRIPT))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), f"run {SCRIPT.name}"
