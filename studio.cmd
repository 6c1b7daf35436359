@echo off
rem Runs commentary-studio from this clone on Windows, setting it up first if need be.
setlocal
set "VENV=%~dp0.venv"
set "SETUP=%~dp0scripts\environment.py"

"%VENV%\Scripts\python.exe" "%SETUP%" ready >nul 2>&1 || call :install || exit /b 2

rem Windows has a copy of this one file, where other systems have a link.
copy /b /y "%~dp0api.py" "%~dp0.editable\commentary_studio\__init__.py" >nul
"%VENV%\Scripts\commentary-studio.exe" %*
exit /b %errorlevel%

:install
rem Any of these can run the script, which then looks for a Python that can run the studio.
for %%P in ("%PYTHON%" py python python3) do (
    %%P -c "import sys; sys.exit(sys.version_info < (3, 8))" >nul 2>&1 && (
        %%P "%SETUP%" install || exit /b 2
        exit /b 0
    )
)
echo Commentary Studio needs Python 3.11 to 3.14, and found none. Install one, or name it in the PYTHON variable. 1>&2
exit /b 2
