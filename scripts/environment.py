"""Keeps .venv ready to run the studio from this clone. `./studio`, `./check` and `studio.cmd` all go through it.

    environment.py ready [EXTRAS]     exits with 0 if .venv can be used as it is
    environment.py find               prints a Python that suits, or says why there is none; it downloads nothing
    environment.py install [EXTRAS]   brings .venv to the versions in requirements.lock

It runs on Python 3.8 and later with no packages, so that an unsuitable Python can go and find a suitable one.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
LOCK = ROOT / "requirements.lock"
PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))
# The oldest glibc or macOS for which every locked package has a wheel. scripts/lock checks these.
SYSTEMS = {"linux x86_64": (2, 34), "linux aarch64": (2, 39), "darwin arm64": (14, 0), "win32 amd64": ()}

_STAMP = VENV / "installed.json"  # It is written last, so an installation that failed has none.
_VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_PROBE_SECONDS = 20
# Even Python 2.7 can run this. On Windows, `platform.machine` would give the processor's kind, and not the Python's.
_PROBE = """
import json, platform, struct, sys, sysconfig
machine = sysconfig.get_platform().split("-")[-1] if sys.platform == "win32" else platform.machine()
release = platform.mac_ver()[0] if sys.platform == "darwin" else platform.libc_ver()[1]
is_usual = platform.python_implementation() == "CPython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
print(json.dumps([getattr(sys, "_base_executable", sys.executable), sys.version_info[:2], sys.platform + " " + machine,
    release, is_usual and struct.calcsize("P") == 8]))
"""


class SetupError(Exception):
    """Its text tells the user what to do."""


class Python(NamedTuple):
    path: str
    version: tuple[int, ...]
    system: str  # A key of SYSTEMS, if it is supported.
    release: str  # Of glibc or macOS.
    is_usual_build: bool


def problem_with(python: Python) -> str:
    """Why the locked packages cannot be installed for this Python. It is empty if they can."""
    if python.version not in PYTHONS:
        return f"it is Python {_dotted(python.version)}"
    if not python.is_usual_build:
        return "it is not the usual 64-bit CPython, and PyTorch and Qt have no packages for it"
    if python.system == "darwin x86_64":
        return "it is for Intel Macs, for which PyTorch and LiteRT have no packages"
    if python.system == "win32 arm64":
        return "it is for Arm, for which some packages are missing; Windows on Arm can also run the x64 Python"
    if python.system not in SYSTEMS:
        return f"it is for {python.system}, for which PyTorch and Qt have no packages"
    needed = SYSTEMS[python.system]
    if tuple(map(int, re.findall(r"\d+", python.release))) < needed:
        base = "macOS" if python.system.startswith("darwin") else "glibc"
        return f"Qt needs {base} {_dotted(needed)} or later, and this system has {python.release or 'none'}"
    return ""


def find_python() -> Python:
    """The one that PYTHON names, or else the first that suits."""
    named = os.environ.get("PYTHON")
    problems = {}
    for command in [named] if named else dict.fromkeys(_candidates()):
        python = _probe(command)
        if python and not problem_with(python):
            return python
        if python or named:
            problems[python.path if python else command] = problem_with(python) if python else "it cannot be run"
    wanted = f"Python {_dotted(PYTHONS[0])} to {_dotted(PYTHONS[-1])}"
    reasons = "".join(f"\n  {path}: {problem}" for path, problem in problems.items())
    raise SetupError(
        f"Commentary Studio needs {wanted}, on Linux, 64-bit Windows or a Mac with Apple silicon. "
        f"{'The one that PYTHON names does not suit' if named else 'No Python here suits'}:{reasons}\n"
        "Nothing was downloaded. If you install one that is not on the PATH, name it in the PYTHON variable."
    )


def _candidates() -> Iterator[str]:
    yield sys.executable
    versioned = [f"python{_dotted(version)}" for version in reversed(PYTHONS)]
    suffix = ".exe" if os.name == "nt" else ""
    folders = [*os.get_exec_path(), "/opt/homebrew/bin", "/usr/local/bin"]
    for name in ("python3", "python", *versioned):
        yield from (str(path) for folder in folders if (path := Path(folder, name + suffix)).is_file())
    if os.name == "nt":
        with suppress(OSError):
            listing = subprocess.run(["py", "-0p"], capture_output=True, text=True).stdout
            yield from re.findall(r"[A-Za-z]:\\.*\.exe", listing)
    installs = [
        Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions"),
        Path.home() / ".local/share/uv/python",
        Path("/Library/Frameworks/Python.framework/Versions"),
    ]
    for folder in installs:
        yield from map(str, sorted(folder.glob("*/bin/python3"), reverse=True))


def _probe(command: str) -> Python | None:
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        answer = subprocess.run([command, "-E", "-c", _PROBE], capture_output=True, timeout=_PROBE_SECONDS, cwd=ROOT)
        path, version, *rest = json.loads(answer.stdout)
        return Python(path, tuple(version), *rest)
    return None


def _dotted(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))


def is_ready(extras: set[str]) -> bool:
    stamp = _read_stamp()
    return (
        stamp.get("recipe") == _recipe()
        and extras <= set(stamp["extras"])
        and os.environ.get("PYTHON", "") in ("", stamp["named"])
        and set(stamp["packages"]) <= _installed().keys()
        and (ROOT / ".editable").is_dir()
    )


def _read_stamp() -> dict[str, Any]:
    """It is empty unless .venv was completed here. One that has moved has the old folder in its scripts."""
    with suppress(OSError, ValueError):
        stamp: dict[str, Any] = json.loads(_STAMP.read_bytes())
        if stamp.get("folder") == str(VENV):
            return stamp
    return {}


def _recipe() -> str:
    return hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def _installed() -> dict[str, Path]:
    """Each package's folder of metadata, by the package's name."""
    folders = [*VENV.glob("lib/python*/site-packages/*.dist-info"), *VENV.glob("Lib/site-packages/*.dist-info")]
    return {re.sub(r"[_.]+", "-", folder.name.partition("-")[0]).lower(): folder for folder in folders}


def _locked() -> set[str]:
    return set(re.findall(r"(?m)^([\w-]+)==", LOCK.read_text(encoding="utf-8")))


def install(extras: set[str]) -> None:
    """A sound .venv is updated in place, which keeps what the user added to it. Any other is made afresh."""
    stamp = _read_stamp()
    current = _probe(str(_VENV_PYTHON)) if stamp else None
    is_sound = current is not None and not problem_with(current) and list(current.version) == stamp["python"]
    python = current if current and is_sound and not os.environ.get("PYTHON") else find_python()
    extras = extras | set(stamp.get("extras", ()))
    _say(f"Installing Python packages into {VENV}; this takes a few minutes, once.")
    if not (is_sound and list(python.version) == stamp["python"] and "pip" in _installed()):
        _create(python)
    _install_packages(extras)
    stamp = {
        "folder": str(VENV),
        "python": python.version,
        "named": os.environ.get("PYTHON", ""),
        "recipe": _recipe(),
        "extras": sorted(extras),
        # A build of torch that the user chose brings other libraries than these.
        "packages": sorted(name for name in _locked() & _installed().keys() if not name.startswith(("nvidia", "cuda"))),
    }
    _STAMP.write_text(json.dumps(stamp), encoding="utf-8")


def _create(python: Python) -> None:
    ours = _locked() | {"commentary-studio"}
    added = [name for name, folder in _installed().items() if name not in ours and (folder / "REQUESTED").exists()]
    if added:
        _say(f"{VENV} is being made afresh. Afterwards, install again what you had added: {' '.join(sorted(added))}")
    if VENV.is_symlink():  # What it leads to may not be ours to empty.
        VENV.unlink()
    if subprocess.run([python.path, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr).returncode:
        raise SetupError(f"{python.path} could not make {VENV}. The reason is above.")


def _install_packages(extras: set[str]) -> None:
    # Most modules are never imported, so none is compiled. With one -q, pip would warn of each index that lacks a name.
    pip = [str(_VENV_PYTHON), "-m", "pip", "install", "--no-compile", "--disable-pip-version-check", "-qq"]
    locked = ["--constraint", LOCK.name]
    studio = f".[{','.join(sorted(extras))}]" if extras else "."
    for arguments in (
        # The locked pip comes first. It resumes a download that breaks, and some older ones cannot read the lock.
        re.findall(r"(?m)^pip==\S+", LOCK.read_text(encoding="utf-8")),
        # A package that has no wheel is built by the locked setuptools. The one in a new Python 3.11 cannot do that.
        [*locked, "hatchling", "editables", "setuptools"],
        [*locked, "--no-build-isolation", "--editable", studio],
    ):
        if subprocess.run([*pip, *arguments], cwd=ROOT, stdout=sys.stderr).returncode:
            raise SetupError("The packages could not be installed. The reason is above. Mend it, and run this again.")


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """A second launcher would take an installation that is under way for one that failed."""
    with (ROOT / ".venv.lock").open("a") as file:
        if sys.platform == "win32":
            import msvcrt

            while True:
                with suppress(OSError):
                    msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                    break
                time.sleep(1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main(action: str, listed: str = "") -> int:
    extras = set(filter(None, listed.split(",")))
    if action == "ready":
        return 0 if is_ready(extras) and list(sys.version_info[:2]) == _read_stamp()["python"] else 1
    try:
        if action == "find":
            print(find_python().path)
            return 0
        with _one_at_a_time():
            command = [str(_VENV_PYTHON), __file__, "ready", listed]
            if not (_VENV_PYTHON.exists() and is_ready(extras) and subprocess.run(command).returncode == 0):
                install(extras)
    except (SetupError, OSError) as error:
        _say(str(error))
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
