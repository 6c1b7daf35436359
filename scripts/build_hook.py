"""Installs the four source folders and api.py as the one package `commentary_studio`."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("app", "core", "models", "resources")


class PackageLayout(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if version != "editable":
            build_data["force_include"][str(root / "api.py")] = "__init__.py"
            return
        package = root / ".editable" / "commentary_studio"
        package.mkdir(parents=True, exist_ok=True)
        for folder in FOLDERS:
            _link(root / folder, package / folder)
        _link(root / "api.py", package / "__init__.py")


def _link(source: Path, link: Path) -> None:
    if os.name != "nt":
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(source, link.parent))
    elif source.is_file():  # Symbolic links need administrator rights on Windows; copies and junctions do not.
        shutil.copyfile(source, link)
    elif not link.exists():
        subprocess.run(["cmd", "/c", "mklink", "/J", str(link), str(source)], check=True)
