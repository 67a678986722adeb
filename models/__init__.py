"""The science: logs, files, generators, reports and scorers. No database, queue or HTTP."""

VERSION = "0.1.0"
