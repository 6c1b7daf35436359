name: Check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14"] # The oldest and the newest.
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock

      - name: Install on Linux
        if: runner.os == 'Linux'
        run: |
          source scripts/setup.sh
          set_up_for_tests
          set_up bundle binutils
          echo "$VENV/bin" >>"$GITHUB_PATH"
      - name: Install programs on macOS
        if: runner.os == 'macOS'
        run: brew install ffmpeg
      - name: Install programs on Windows
        if: runner.os == 'Windows'
        run: choco install --no-progress ffmpeg
      - name: Install the studio
        if: runner.os != 'Linux'
        run: |
          python scripts/environment.py install dev,bundle
          python -c "import os; print(os.path.abspath('.venv/Scripts' if os.name == 'nt' else '.venv/bin'))" >>"$GITHUB_PATH"

      - name: Types, which differ with each Python's libraries
        if: runner.os == 'Linux'
        run: mypy
      - name: Quick tests
        run: pytest -n auto -m "not slow"
      - name: Build the bundle
        if: ${{ !cancelled() }}
        run: |
          pyinstaller --noconfirm pyinstaller.spec
          dist/commentary-studio/commentary-studio demo --soccer -o demo.srt
          tar -czf "bundle-$RUNNER_OS.tar.gz" -C dist .
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: bundle-${{ runner.os }}-${{ matrix.python }}
          path: bundle-*.tar.gz
          retention-days: 7
