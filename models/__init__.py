"""The science: logs, files, generators, reports and scorers. No database, queue or HTTP."""

import os

VERSION = "0.2.0"

# Torch's threads otherwise spin while they wait, which makes two runs on the same cores ten times slower.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
