"""Work for a child that does whatever the request, or else its file, names."""

import os
import resource
import sys
import time

from tempoloom.models import progress
from tempoloom.models.errors import BadFile


def handle(request, files):
    match request.get("do") or os.pread(files[0].fileno(), 9, 0).decode():
        case "echo":
            return {"read": [file.read().decode() for file in files], "process": os.getpid()}
        case "refuse":
            raise BadFile("Line 7 has no target.", field="target", line=7)
        case "blurt":
            print(request["secret"], file=sys.stderr, flush=True)
            raise ValueError(request["secret"])
        case "cuda":
            raise RuntimeError(request["says"])
        case "abort":
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.abort()
        case "crash":
            os._exit(3)
    _hoard = b"x" * request.get("bytes", 0)
    while True:
        progress.report("spinning", 0.5)
        time.sleep(0.01)
