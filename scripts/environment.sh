# Sourced by the scripts beside it: makes .venv, installs the project, and readies the engine and the image.

# prepare REQUIREMENT, where the requirement is . or .[dev]
prepare() {
    mkdir -p .venv
    (
        # Two scripts at once take turns.
        if command -v flock > /dev/null; then flock 9; fi
        install_project "$1"
    ) 9< .venv
    compile > /dev/null 2>&1 &
    .venv/bin/python -m sim2real.sandboxes.setup
    wait $!
}

# Under PYTHONDONTWRITEBYTECODE, Python would otherwise compile what it imports at every start. pip leaves the libraries
# to this too, which uses every core and runs while the image builds. A file that does not compile fails at its import.
compile() {
    .venv/bin/python -m compileall -qq sim2real cases emulator replay sandboxes || true
    if [ -e .venv/uncompiled ]; then
        nice .venv/bin/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
        rm -f .venv/uncompiled
    fi
}

install_project() {
    recent='import sys; sys.exit(sys.version_info < (3, 15))'
    if [ -x .venv/bin/python ] && ! .venv/bin/python -c "$recent"; then
        echo "sim2real needs Python 3.15 or later, and .venv has an older one: remove .venv, and run this again." >&2
        exit 3
    fi
    if ! .venv/bin/python -m pip --version > /dev/null 2>&1; then
        for python in python3 python3.15 ""; do
            if [ -z "$python" ]; then
                echo "sim2real needs Python 3.15 or later: put it on PATH as python3 or python3.15." >&2
                exit 3
            fi
            "$python" -c "$recent" 2> /dev/null && break
        done
        if ! "$python" -m venv .venv > /dev/null; then
            echo "$python cannot make a virtual environment: run \`sudo apt-get install $python-venv\`." >&2
            exit 3
        fi
    fi
    stamp=".venv/installed-$({ echo "$1 $PWD"; cat pyproject.toml constraints.txt; } | cksum | cut -d ' ' -f 1)"
    if [ ! -e "$stamp" ]; then
        echo "Installing sim2real into .venv. This happens once and may take a minute or two" >&2
        touch .venv/uncompiled
        if ! .venv/bin/python -m pip install -qq --disable-pip-version-check --no-compile -c constraints.txt -e "$1" >&2; then
            echo "pip could not install sim2real: check that your package index answers, and run this again." >&2
            exit 3
        fi
        touch "$stamp"
    fi
}
