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
          python-version: "3.11"
          cache: pip

      - name: Install on Linux
        if: runner.os == 'Linux'
        run: |
          source scripts/setup.sh
          set_up_for_tests
          set_up bundle binutils
          echo "$VENV/bin" >>"$GITHUB_PATH"
      - name: Install programs on macOS
        if: runner.os == 'macOS'
        run: brew install ffmpeg espeak-ng
      - name: Install programs on Windows
        if: runner.os == 'Windows'
        run: choco install --no-progress ffmpeg
      - name: Install the studio
        if: runner.os != 'Linux'
        run: python -m pip install --editable ".[dev,bundle]"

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
          name: bundle-${{ runner.os }}
          path: bundle-*.tar.gz
          retention-days: 7
