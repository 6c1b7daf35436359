"""The lock file, and the script that keeps .venv at its versions."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from scripts import environment
from scripts.environment import Python, problem_with

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LOCK_ROWS = [row for row in environment.LOCK.read_text().splitlines() if not row.startswith("#")]
LOCKED = [Requirement(row) for row in LOCK_ROWS]
needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="it runs the shell's launcher")
TINY_PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "commentary-studio"
version = "0"
dependencies = ["six"]
[tool.hatch.build.targets.wheel]
only-include = ["scripts"]
"""


def version_of(locked):
    return Version(next(iter(locked.specifier)).version)


def test_the_lock_holds_exact_versions_and_no_address():
    assert all(re.fullmatch(r"[\w-]+==[\w.]+( ; [^/:]+)?", row) for row in LOCK_ROWS)
    assert not {"pyside6", "pyside6-webengine"} & {locked.name for locked in LOCKED}


@pytest.mark.parametrize("text", PROJECT["dependencies"])
def test_each_range_starts_at_a_locked_version_and_holds_them_all(text):
    wanted = Requirement(text)
    versions = [version_of(locked) for locked in LOCKED if locked.name == canonicalize_name(wanted.name)]
    if wanted.marker:  # A range for some systems only answers for the rows of those systems.
        alike = [locked for locked in LOCKED if locked.name == canonicalize_name(wanted.name)]
        versions = [version_of(locked) for locked in alike if locked.marker == wanted.marker] or versions
    [floor] = [Version(own.version) for own in wanted.specifier if own.operator == ">="]
    assert all(version in wanted.specifier for version in versions), "run scripts/lock"
    assert floor.release[:2] == min(versions).release[:2]


@pytest.mark.skipif(not Path(sys.prefix).is_relative_to(environment.VENV), reason="the launcher did not install these")
def test_the_tests_run_on_the_locked_versions():
    installed = {canonicalize_name(own.name): Version(own.version).public for own in metadata.distributions()}
    applying = {own.name: version_of(own).public for own in LOCKED if not own.marker or own.marker.evaluate()}
    shared = installed.keys() & applying.keys()
    assert {name: installed[name] for name in shared} == {name: applying[name] for name in shared}


def test_the_launcher_and_the_package_take_the_same_pythons():
    allowed = SpecifierSet(PROJECT["requires-python"])
    assert tuple((3, minor) for minor in range(30) if f"3.{minor}.0" in allowed) == environment.PYTHONS


@pytest.mark.parametrize(
    ("version", "system", "release", "is_usual", "problem"),
    [
        ((3, 14), "linux x86_64", "2.36", True, "^$"),
        ((3, 11), "darwin arm64", "26.1", True, "^$"),
        ((3, 13), "win32 amd64", "", True, "^$"),
        ((3, 15), "linux x86_64", "2.36", True, "Python 3.15"),
        ((3, 10), "linux x86_64", "2.36", True, "Python 3.10"),
        ((3, 14), "linux x86_64", "2.36", False, "usual 64-bit"),
        ((3, 12), "darwin x86_64", "15.0", True, "Intel Macs"),
        ((3, 12), "darwin arm64", "13.6", True, "macOS 14.0"),
        ((3, 12), "win32 arm64", "", True, "x64 Python"),
        ((3, 12), "linux x86_64", "2.31", True, "glibc 2.34.*2.31"),
        ((3, 12), "linux x86_64", "", True, "glibc 2.34.*none"),
        ((3, 12), "linux riscv64", "2.40", True, "riscv64"),
    ],
)
def test_a_python_that_cannot_work_is_told_why(version, system, release, is_usual, problem):
    assert re.search(problem, problem_with(Python("python", version, system, release, is_usual)))


@pytest.fixture
def clone(tmp_path):
    """The real launchers and lock, around a project that installs in seconds."""
    folder = tmp_path / "a clone"
    (folder / ".editable").mkdir(parents=True)
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in ("studio", "requirements.lock"):
        shutil.copy(ROOT / name, folder)
    (folder / "pyproject.toml").write_text(TINY_PROJECT)
    return folder


def too_new_python(folder):
    """It says that it is Python 3.15, and is otherwise this one."""
    answer = json.dumps([str(folder / "python3"), [3, 15], "linux x86_64", "2.40", True])
    folder.mkdir()
    script = f"#!/bin/sh\nif [ \"$1\" = -E ]; then echo '{answer}'; else exec '{sys.executable}' \"$@\"; fi\n"
    (folder / "python3").write_text(script)
    (folder / "python3").chmod(0o755)
    return folder / "python3"


@needs_bash
def test_an_unsuitable_python_is_refused_before_anything_is_installed(clone, tmp_path):
    named = os.environ | {"PYTHON": str(too_new_python(tmp_path / "bin"))}
    result = subprocess.run([clone / "studio"], env=named, capture_output=True, text=True)
    assert (result.returncode, "it is Python 3.15" in result.stderr) == (2, True)
    assert "Installing" not in result.stderr and not (clone / ".venv").exists()


@needs_bash
def test_a_program_that_is_not_python_is_refused(clone):
    named = os.environ | {"PYTHON": shutil.which("true")}
    result = subprocess.run([clone / "studio"], env=named, capture_output=True, text=True)
    assert (result.returncode, named["PYTHON"] in result.stderr) == (2, True)
    assert "command not found" not in result.stderr and not (clone / ".venv").exists()


@needs_bash
def test_a_suitable_python_is_found_behind_an_unsuitable_one(tmp_path, monkeypatch):
    first = too_new_python(tmp_path / "bin")
    monkeypatch.delenv("PYTHON", raising=False)
    monkeypatch.setenv("PATH", f"{first.parent}{os.pathsep}{Path(sys.executable).parent}")
    wanted = sys.version_info[:2]
    monkeypatch.setattr(sys, "executable", str(first))
    assert environment.find_python().version == wanted


@pytest.mark.slow
@needs_bash
def test_a_failed_environment_is_made_afresh_and_an_outdated_one_is_updated(clone):
    def run(action, python=sys.executable):
        return subprocess.run([python, clone / "scripts/environment.py", action], capture_output=True, text=True)

    def is_ready():
        return run("ready", clone / ".venv/bin/python").returncode == 0

    def six():
        return [own.name for own in clone.glob(".venv/lib/*/site-packages/six-*")]

    added = clone / ".venv/lib/python3.9/site-packages/my_model-1.dist-info"
    added.mkdir(parents=True)
    (added / "REQUESTED").touch()
    result = run("install")
    assert (result.returncode, "my-model" in result.stderr, added.exists(), is_ready()) == (0, True, False, True)
    assert run("install").stderr == ""

    (kept := clone / ".venv/mine").touch()
    lock = clone / "requirements.lock"
    lock.write_text(re.sub(r"(?m)^six==.*", "six==1.16.0", lock.read_text()))
    assert not is_ready()
    assert (run("install").returncode, six(), kept.exists(), is_ready()) == (0, ["six-1.16.0.dist-info"], True, True)

    shutil.rmtree(next(clone.glob(".venv/lib/*/site-packages/six-*")))
    assert not is_ready()
