# Sourced by ./studio and ./check. `set_up EXTRAS [PACKAGE...]` installs what is missing: system packages, then .venv.

ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
VENV="$ROOT/.venv"
# pip compiles nothing here, since most modules are never imported. Python must then keep what it compiles.
unset PYTHONDONTWRITEBYTECODE

# Qt's X11 platform and its player, a font, PortAudio, and a system voice.
RUNTIME_PACKAGES=(
    libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0 libxrandr2 libpulse0
    libgssapi-krb5-2 fonts-dejavu-core libportaudio2 libasound2-plugins espeak-ng
)

install_system_packages() {
    if ! command -v apt-get >/dev/null; then
        [[ "$(uname)" != Linux ]] || echo "No apt here: if the window fails, install your system's $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        # Newer releases call some libraries NAMEt64.
        [[ "$(dpkg-query -W -f '${Status}' "$package" "${package}t64" 2>/dev/null)" == *"ok installed"* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing system packages: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Prints any Python that can run environment.py, which then looks for one that can run the studio.
any_python() {
    local python
    while IFS= read -r python; do
        if [[ "$("$python" -c 'import sys; print(sys.version_info >= (3, 8))' 2>/dev/null)" == True* ]]; then
            echo "$python"
            return
        fi
    done < <(type -aP "${PYTHON:-python3}" python3 python python3.{14,13,12,11})
    echo "Commentary Studio needs Python 3.11 to 3.14, and found none. Install one, or name it in the PYTHON variable." >&2
    exit 2
}

set_up() {
    local extras="$1" script="$ROOT/scripts/environment.py" python="" apt_job="" status=0
    shift
    if ! "$VENV/bin/python" "$script" ready "$extras" 2>/dev/null; then
        python="$(any_python)"
        python="$("$python" "$script" find)"
        # Debian's own Pythons come without this.
        "$python" -c 'import ensurepip' 2>/dev/null ||
            install_system_packages "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    fi
    if ((EUID == 0)); then  # With no password to ask for, apt can work beside pip.
        install_system_packages "${RUNTIME_PACKAGES[@]}" "$@" &
        apt_job=$!
    else
        install_system_packages "${RUNTIME_PACKAGES[@]}" "$@"
    fi
    [[ -z "$python" ]] || "$python" "$script" install "$extras" || status=$?
    [[ -z "$apt_job" ]] || wait "$apt_job"
    ((status == 0)) || exit "$status"
    export PATH="$VENV/bin:$PATH"
}

set_up_for_tests() {
    set_up dev,piper ffmpeg xvfb xauth pulseaudio pulseaudio-utils default-jre-headless strace fonts-droid-fallback
}
