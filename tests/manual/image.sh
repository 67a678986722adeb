#!/usr/bin/env bash
# Build the CPU image with neither a Docker engine nor a registry, and use it under a user id that it does not know.
#
#     sudo tests/manual/image.sh FOLDER [OPTIONS OF BUILDAH BUILD]
#
# It needs buildah and debootstrap. The base is Debian 12 with its Python 3.11, made in FOLDER and kept there
# with the images. Options can mount pip's settings with --volume, or change CPU_TORCH_INDEX with --build-arg.
set -euo pipefail
folder=$(realpath -m "$1") && shift
cd "$(dirname "$0")/../.."
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$folder/images" --runroot "$folder/run" "$@"; }

if ! buildah inspect localhost/base >/dev/null 2>&1; then
    debootstrap --variant=minbase --include=ca-certificates,python-is-python3,python3-venv bookworm "$folder/base"
    rm -r "$folder"/base/var/cache/apt/* "$folder"/base/var/lib/apt/lists/*
    base=$(buildah from scratch)
    buildah add --quiet "$base" "$folder/base" /
    buildah commit --quiet --rm "$base" localhost/base
fi
buildah build --layers --pull-never --build-arg BASE=localhost/base --tag localhost/tempoloom "$@" .

container=$(buildah from --pull-never localhost/tempoloom)
trap 'buildah rm "$container" >/dev/null' EXIT
bytes=$(du --summarize --bytes "$(buildah mount "$container")" | cut -f 1)
echo "The image holds $((bytes / 1000000)) MB."
((bytes < 2000000000))

buildah run --user 123456:0 "$container" -- python - <<'PYTHON'
import json
import subprocess
from pathlib import Path

import httpx

from tempoloom.app.example import example


def compiled():
    return {(path, path.stat().st_mtime) for path in Path("/var/cache/tempoloom").rglob("*.nb?")}


def run(path, file, **options):
    job = http.post(path, files={"file": file}, data=options).raise_for_status().json()
    while not job["finished_at"]:
        job = http.get(job["links"]["self"], params={"wait": 300}).json()
    print(path, options, job["state"], job["error"] or "")
    assert job["state"] == "succeeded"
    return job


before, (header, *rows) = compiled(), example().splitlines(keepends=True)
log = b"".join([header, *rows[-600:]])  # not the rows that the kernels were compiled on
key = subprocess.check_output(["tempoloom", "keys", "create", "guest"], text=True).strip()
with subprocess.Popen(["tempoloom", "serve", "--port", "0"], stderr=subprocess.PIPE) as service:
    try:
        entries = (json.loads(line) for line in service.stderr)
        url = next(entry["url"] for entry in entries if "url" in entry)
        http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=310)
        job = run("/v1/generate", log, audit=True, undirected=True, scale=2)
        run("/v1/generate", log, epsilon=20)
        run("/v1/generate", log, method="taggen")
        run("/v1/evaluations", log, scorer="nat", runs=1)
        generator = http.get(job["links"]["generator"]).json()
        run("/v1/networks", http.get(generator["links"]["file"]).raise_for_status().content)
        http.get("/").raise_for_status()
    finally:
        service.terminate()
assert compiled() == before, f"not compiled ahead: {sorted({path.name for path, _ in compiled() - before})}"
print(f"Nothing was compiled beyond the image's {len(before)} files.")
PYTHON
