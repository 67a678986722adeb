#!/usr/bin/env bash
# Install the lowest version of each dependency that pyproject.toml allows, and run tests with them.
#
#     tests/manual/lowest-versions.sh FOLDER [PYTEST ARGUMENTS]
#
# The environment is made in FOLDER and kept.
set -euo pipefail
folder=$(realpath -m "$1") && shift
cd "$(dirname "$0")/../.."

"${PYTHON:-python3}" -m venv "$folder"
"$folder/bin/python" - >"$folder/lowest.txt" <<'PYTHON'
import tomllib

project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*(wanted.replace(">=", "==") for wanted in project["dependencies"]), sep="\n")
PYTHON
"$folder/bin/pip" install --quiet --no-compile --requirement "$folder/lowest.txt" \
    hypothesis networkx pandas pyarrow pytest pytest-xdist pyyaml xlsxwriter
"$folder/bin/pip" install --quiet --no-deps --editable .
NUMBA_CACHE_DIR=$folder/compiled "$folder/bin/python" -m pytest "$@"
