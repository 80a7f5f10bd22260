# Sourced by the scripts beside it. `prepare [EXTRA...]` brings .venv up to date and writes only to standard error.
# PYTHON names the interpreter for a new .venv; CMAKE_ARGS reaches CMake.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Python sources run in place, so only their names count.
source_digest() (
    cd "$root"
    {
        echo "$root ${CMAKE_ARGS-}"
        find solver_core cluster jobs -name '*.py'
        find CMakeLists.txt solver_core cluster -type f ! -name '*.py*' ! -name '*.weights' -exec cksum {} +
        cksum pyproject.toml
    } | LC_ALL=C sort | cksum
)

has_stamp() { [[ -f $venv/stamp-$1 && $(<"$venv/stamp-$1") == "$2" ]]; }

is_current() {
    has_stamp build "$sources" || return
    for extra in "$@"; do has_stamp "$extra" "$project" || return; done
}

make_venv() {
    local python=${PYTHON:-python3}
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
        echo "sprouts needs Python 3.10 or later: set PYTHON to one" >&2
        exit 1
    fi
    "$python" -m venv "$venv"
}

pip_install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

build() {
    echo "Building sprouts in $venv"
    [[ -x $venv/bin/python && -x $venv/bin/pip ]] || make_venv
    if ! has_stamp tools "$project"; then
        # The build tools stay in .venv, because pip's throwaway build environments would defeat incremental builds.
        pip_install cmake ninja -r <(grep '^requires = ' "$root/pyproject.toml" | grep -o '"[^"]*"' | tr -d '"')
        echo "$project" >"$venv/stamp-tools"
    fi
    local IFS=,
    rm -f "$venv/stamp-build"
    PATH=$venv/bin:$PATH pip_install --no-build-isolation --config-settings "build-dir=$venv/build" \
        --editable "$root${*:+[$*]}"
    # Where PYTHONDONTWRITEBYTECODE is set, every command would otherwise compile the sources again.
    "$venv/bin/python" -m compileall -q "$root"/{solver_core,cluster,jobs}
    for extra in "$@"; do echo "$project" >"$venv/stamp-$extra"; done
    echo "$sources" >"$venv/stamp-build"
}

prepare() {
    local project sources extra
    project=$(cksum <"$root/pyproject.toml")
    sources=$(source_digest)
    is_current "$@" && return
    mkdir -p "$venv"
    (
        # Jobs that start together build once.
        if command -v flock >/dev/null; then flock 9; fi
        if ! is_current "$@"; then build "$@"; fi
    ) 9>"$venv/build.lock" >&2 </dev/null
}
