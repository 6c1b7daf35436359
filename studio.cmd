@echo off
rem Runs commentary-studio from this clone on Windows, setting it up first if need be.
setlocal
set "VENV=%~dp0.venv"
if not defined PYTHON set "PYTHON=python"

if not exist "%VENV%\Scripts\python.exe" (
    "%PYTHON%" -c "import sys; sys.exit(sys.version_info < (3, 11))" || (
        echo Commentary Studio needs Python 3.11 or later. Install it, and name it in PYTHON if it is not python. 1>&2
        exit /b 2
    )
    "%PYTHON%" -m venv "%VENV%" || exit /b 2
)

fc /b "%~dp0pyproject.toml" "%VENV%\installed.toml" >nul 2>&1 || (
    echo Installing Python packages into .venv; this takes a few minutes, once. 1>&2
    "%VENV%\Scripts\python.exe" -m pip install --quiet --editable "%~dp0." || exit /b 2
    copy /b /y "%~dp0pyproject.toml" "%VENV%\installed.toml" >nul
    where /q nvidia-smi && echo To use your NVIDIA GPU, see "Using a GPU" in docs\install.md. 1>&2
)

rem Windows has a copy of this one file, where other systems have a link.
copy /b /y "%~dp0api.py" "%~dp0.editable\commentary_studio\__init__.py" >nul
"%VENV%\Scripts\commentary-studio.exe" %*
exit /b %errorlevel%
