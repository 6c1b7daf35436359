"""The architecture page's paths exist, and its five additions work as their examples say."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TRIAL = """
import pathlib, sys
import commentary_studio as studio
from PySide6.QtWidgets import QApplication
from commentary_studio.app.shell.launch import open_window
studio.write(studio.generate(sys.argv[1], utterance_model="constant"), "lines.bars")
application, app = QApplication(), open_window([pathlib.Path(sys.argv[1]), pathlib.Path("lines.bars")])
app.menus.actions["word_count"].trigger()
print(app.session.track.utterances[0].text, app.status.label.text())
app.window.close()
print([line.text for line in studio.generate(sys.argv[1], utterance_model="constant", writer="reciter").utterances])
"""


def add_after(file, place, text):
    source = file.read_text(encoding="utf-8")
    assert place in source
    file.write_text(source.replace(place, f"{place}\n{text}", 1), encoding="utf-8")


def test_every_path_on_the_page_exists():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`((?:app|core|models|resources|examples|scripts|tests)/[\w./]*)`", page)
    assert len(paths) > 30
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.slow
def test_each_addition_works_as_its_example_says(tmp_path, sample, scripted):
    package = tmp_path / "commentary_studio"
    for folder in ("app", "core", "models", "resources"):
        shutil.copytree(ROOT / folder, package / folder)
    shutil.copy(ROOT / "api.py", package / "__init__.py")
    rows = {}
    for example in (ROOT / "examples/additions").glob("*.py"):
        text = example.read_text(encoding="utf-8")
        shutil.copy(example, package / re.search(r"Copy this file to (\S+),", text)[1])
        rows[example.stem] = re.search(r":\n\n    (.+)", text)[1]
    add_after(package / "models/observers/table.py", "import Cuts", "from .darkness import Darkness")
    add_after(package / "models/observers/table.py", "    Cuts,", rows["darkness"])
    add_after(package / "core/generation/writers.py", "WRITERS = {", rows["reciter"])
    add_after(package / "core/formats/known.py", 'one row here."""', "from . import bars")
    add_after(package / "core/formats/known.py", "script.FORMAT,", rows["bars"])
    add_after(package / "core/catalogue/models.py", "\nMODELS = (", rows["constant"])
    menu_import = "from commentary_studio.app.features.editing.word_count import say_word_count"
    add_after(package / "app/shell/menu_rows.py", "import StudioApp", menu_import)
    add_after(package / "app/shell/menu_rows.py", '"Track": (', rows["word_count"])

    environment = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}", "QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", TRIAL, sample]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    assert re.match(r"Someone waves\. This track has \d+ words\.", result.stdout), result.stderr
    assert "It is dark." in result.stdout, result.stderr
