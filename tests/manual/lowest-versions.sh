#!/usr/bin/env bash
# Install the lowest version of each dependency that pyproject.toml allows, and run tests with them.
#
#     tests/manual/lowest-versions.sh FOLDER [PYTEST ARGUMENTS]
#
# The environment is made in FOLDER and kept. Torch stays at its locked version, since another takes gigabytes.
set -euo pipefail
folder=$(realpath -m "$1") && shift
cd "$(dirname "$0")/../.."

"${PYTHON:-python3}" -m venv "$folder"
"$folder/bin/python" - >"$folder/lowest.txt" <<'PYTHON'
import tomllib

project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*(wanted.replace(">=", "==") for wanted in project["dependencies"] if wanted[:5] != "torch"), sep="\n")
PYTHON
grep '^torch==' requirements.lock >>"$folder/lowest.txt"
"$folder/bin/pip" install --quiet --no-compile --requirement "$folder/lowest.txt" \
    hypothesis networkx pandas pyarrow pytest pytest-xdist pyyaml xlsxwriter
"$folder/bin/pip" install --quiet --no-deps --editable .
NUMBA_CACHE_DIR=$folder/compiled "$folder/bin/python" -m pytest "$@"
