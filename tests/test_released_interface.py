"""A program written against a release keeps working. A release adds a file to tests/released; none is ever edited."""

import json
from pathlib import Path

import pytest
from interface import describe_interface

from commentary_studio.app.shell.menu_item import items_of
from commentary_studio.app.shell.menu_rows import MENUS
from commentary_studio.core.catalogue.models import MODELS
from commentary_studio.core.export.settings import PRESETS
from commentary_studio.core.formats import FORMATS
from commentary_studio.core.generation.styles import style_files

RELEASED = Path(__file__).with_name("released")
# "auto" is the released default on a CPU, and a larger model on a GPU.
WIDENED_DEFAULTS = {"'smolvlm2-500m'": "'auto'", "'soccer'": "'auto'"}
# CHANGELOG.md gives the upgrade step for each.
WITHDRAWN = {"transcribe --seed", "features --seed", "speak --speech-only", "minilm-onnx"}


@pytest.fixture(params=sorted(path.name for path in RELEASED.glob("*.json") if "names" not in path.name))
def released(request):
    return json.loads((RELEASED / request.param).read_text())


@pytest.fixture(scope="module")
def current():
    return describe_interface()


def test_every_public_name_takes_what_it_took(released, current):
    for name, then in released["python"].items():
        now = current["python"][name]
        positional = [parameter for parameter in then["parameters"] if parameter["positional"]]
        assert now["parameters"][: len(positional)] == positional, name
        assert [each for each in then["parameters"] if each not in now["parameters"]] == [], name
        assert not any(each["required"] for each in now["parameters"] if each not in then["parameters"]), name
        assert set(then.get("bases", ())) <= set(now.get("bases", ())), name
        for field, values in then.get("fields", {}).items():
            assert set(values) <= set(now["fields"][field]), f"{name}.{field}"


def test_every_command_takes_what_it_took(released, current):
    for command, then in released["commands"].items():
        now = current["commands"][command]
        assert len(now["arguments"]) >= len(then["arguments"]), command
        for old, new in zip(then["arguments"], now["arguments"], strict=False):
            assert_accepts_as_much(new, old, command)
        for flag, old in then["options"].items():
            if f"{command} {flag}".removeprefix("commentary-studio ") in WITHDRAWN:
                assert flag not in now["options"]
            else:
                assert_accepts_as_much(now["options"][flag], old, f"{command} {flag}")
        added = now["arguments"][len(then["arguments"]) :]
        added += [option for flag, option in now["options"].items() if flag not in then["options"]]
        assert not any(each["required"] for each in added), command


def assert_accepts_as_much(new, old, where):
    assert new["flag"] == old["flag"], where
    assert new["default"] in (old["default"], WIDENED_DEFAULTS.get(old["default"], old["default"])), where
    assert set(old["choices"]) <= set(new["choices"]), where
    assert new["many"] >= old["many"], where
    assert new["required"] <= old["required"], where


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.names.json")), ids=lambda path: path.name)
def test_the_names_in_scripts_and_preferences_are_still_known(path):
    """Commands name models and formats, and a user's own keys are stored by their menu items' names."""
    then = json.loads(path.read_text())
    assert set(then["models"]) - WITHDRAWN <= {row.name for row in MODELS}
    assert set(then.get("styles", ())) <= style_files().keys()
    assert set(then.get("export_presets", ())) <= PRESETS.keys()
    assert set(then["formats"]) <= {row.name for row in FORMATS}
    assert set(then["menu_items"]) <= {row.name for row in items_of(MENUS)}


def test_the_changelog_names_all_that_was_withdrawn():
    changelog = (RELEASED.parents[1] / "CHANGELOG.md").read_text()
    assert [name for name in WITHDRAWN if f"`{name}`" not in changelog] == []
