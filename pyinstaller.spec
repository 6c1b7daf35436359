# The one-folder app. Build it with scripts/build_bundle, on the system that it is for.

import sys
from pathlib import Path

import espeakng_loader
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

ROOT, PACKAGE = Path(SPECPATH), "commentary_studio"
ICON = str(ROOT / "resources" / "icon.png")
IMPORTED_BY_NAME = ("alembic.context", "alembic.ddl", "alembic.op", "pyttsx3.drivers", "sacrebleu.tokenizers")
NAMED_IN_PICKLES = ["numpy.core.multiarray"]  # In LemmInflect's models, which NumPy 1 wrote.

# Loaders, recipes and jobs are imported by name, so no analysis would find them.
own_modules = [
    ".".join((PACKAGE, *file.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    for folder in ("app", "core", "models", "resources")
    for file in (ROOT / folder).rglob("*.py")
    if "migrations" not in file.parts
]
data = [
    (str(file), str(Path(PACKAGE, file.parent.relative_to(ROOT))))
    for folder in ("resources", "docs", "core/project/migrations")
    for file in (ROOT / folder).rglob("*")
    if file.is_file() and "__pycache__" not in file.parts
]
data += copy_metadata("commentary-studio", recursive=True)  # Versions that libraries look up, and their licences.
data += collect_data_files("rapidocr", includes=["models/PP-OCRv6_*_small.onnx"])
data += collect_data_files("silero_vad", includes=["data/silero_vad_16k_sequence.onnx"])
data += collect_data_files("spellchecker") + collect_data_files("kernels")  # transformers imports the second.
data += collect_data_files("lemminflect", includes=["resources/*"])
data += collect_data_files("unicode_rbnf", includes=["*.xml", "rbnf/en*.xml", "rbnf/de.xml", "rbnf/fr.xml"])
data += collect_data_files("chardet", includes=["models/*.bin"])
data += collect_data_files("espeakng_loader", includes=["espeak-ng-data/**"])
data += collect_data_files("docx", includes=["templates/*"])
data += [(str(ROOT / "docs"), "docs"), (str(ROOT / "README.md"), ".")]
# LiteRT opens its own library by path. Pose runs on the CPU, so the plugins for GPUs and NPUs are left out.
libraries = [
    (source, destination)
    for source, destination in collect_dynamic_libs("ai_edge_litert")
    if "vendors" not in Path(destination).parts and "Accelerator" not in Path(source).name
]
libraries += [(espeakng_loader.get_library_path(), "espeakng_loader")]
library_modules = [module for package in IMPORTED_BY_NAME for module in collect_submodules(package)]

analysis = Analysis(
    [str(ROOT / "app" / "__main__.py")],
    pathex=[str(ROOT / ".editable")],
    binaries=libraries,
    datas=data,
    hiddenimports=own_modules + library_modules + NAMED_IN_PICKLES,
    # python-docx finds its templates by paths such as parts/../templates, so its folders must exist.
    module_collection_mode={"docx": "pyz+py"},
    # Piper is GPL, and the rest are optional extras or for development.
    excludes=["piper", "pycocoevalcap", "MeCab", "ipadic", "tkinter", "pytest", "hypothesis", "mypy", "matplotlib"],
)
if sys.platform == "linux":
    # These load the system's plugins and talk to its servers, so they must be the system's own.
    SYSTEM = ("libasound.so", "libpulse", "libportaudio", "libjack", "libstdc++", "libgcc_s", "libespeak")
    analysis.binaries = [entry for entry in analysis.binaries if not entry[0].startswith(SYSTEM)]
archive = PYZ(analysis.pure)
executables = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=ICON, upx=False)
    for name, console in (("Commentary Studio", False), ("commentary-studio", True))
]
folder = COLLECT(*executables, analysis.binaries, analysis.datas, name="commentary-studio", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Commentary Studio.app",
        icon=ICON,
        bundle_identifier="commentary-studio",
        info_plist={
            "CFBundleExecutable": "Commentary Studio",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "NSCameraUsageDescription": "Commentary Studio records the camera that you choose to comment on live.",
            "NSMicrophoneUsageDescription": "Commentary Studio records your commentary. It stays on this computer.",
        },
    )
