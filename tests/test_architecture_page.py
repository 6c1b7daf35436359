"""The page's five additions work as they are printed, each with one file and one row."""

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


@pytest.mark.slow
def test_each_addition_works_as_the_page_says(tmp_path, sample, scripted):
    package = tmp_path / "commentary_studio"
    for folder in ("app", "core", "models", "resources"):
        shutil.copytree(ROOT / folder, package / folder)
    shutil.copy(ROOT / "api.py", package / "__init__.py")
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    files = ["core/formats/bars.py", "models/observers/darkness.py", "models/writers/reciter.py"]
    files += ["models/backends/constant.py", "app/features/editing/word_count.py"]
    for name, code in zip(files, re.findall(r"```python\n(.*?)```", page, re.DOTALL), strict=True):
        (package / name).write_text(code, encoding="utf-8")
    writer_row, model_row, menu_row = re.findall(r'^(?:"reciter": |ModelRow\(|Item\().*', page, re.MULTILINE)
    add_after(package / "models/observers/table.py", "import Cuts", "from .darkness import Darkness")
    add_after(package / "models/observers/table.py", "    Cuts,", "Darkness,")
    add_after(package / "core/generation/writers.py", "WRITERS = {", writer_row)
    add_after(package / "core/formats/__init__.py", "import VIDEO_SUFFIXES", "from . import bars")
    add_after(package / "core/formats/__init__.py", "script.FORMAT,", "bars.FORMAT,")
    add_after(package / "core/catalogue/models.py", "\nMODELS = (", model_row)
    menu_import = "from commentary_studio.app.features.editing.word_count import say_word_count"
    add_after(package / "app/shell/menu_rows.py", "import StudioApp", menu_import)
    add_after(package / "app/shell/menu_rows.py", '"Track": (', menu_row)

    environment = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}", "QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", TRIAL, sample]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    assert re.match(r"Someone waves\. This track has \d+ words\.", result.stdout), result.stderr
    assert "It is dark." in result.stdout, result.stderr
