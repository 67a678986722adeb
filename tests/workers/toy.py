"""Work for a child that does whatever the request names."""

import os
import sys
import time

from tempoloom.models import progress
from tempoloom.models.errors import BadFile


def handle(request, files):
    match request["do"]:
        case "echo":
            return {"read": [file.read().decode() for file in files], "process": os.getpid()}
        case "refuse":
            raise BadFile("Line 7 has no target.", field="target", line=7)
        case "blurt":
            print(request["secret"], file=sys.stderr, flush=True)
            raise ValueError(request["secret"])
        case "cuda":
            raise RuntimeError(request["says"])
        case "crash":
            os._exit(3)
    _hoard = b"x" * request.get("bytes", 0)
    while True:
        progress.report("spinning", 0.5)
        time.sleep(0.01)
