"""Today's service on the database of a release."""

import hashlib
import json
import sqlite3
from contextlib import closing

from tests import released
from tests.service import Service

KINDS = ("dataset", "generator", "network", "comparison", "evaluation")
LINKS = {
    "log": "file",
    "generator": "file",
    "edges.csv": "edges",
    "edges.parquet": "parquet",
    "report": "report",
    "report.html": "report_html",
    "statement.html": "statement",
}
"""The link that serves each stored file."""


class Upgraded(Service):
    """For a fixture whose parameter is "sqlite" or "postgres". It knows what the release stored."""

    def __init__(self, request, release, **settings):
        folder = request.getfixturevalue("tmp_path_factory").mktemp("released")
        urls = request.getfixturevalue("servers").fresh() if request.param == "postgres" else {}
        path = released.restore(folder / "home", urls.get("database_url"), release)
        with closing(sqlite3.connect(path)) as db:
            rows = db.execute(
                "SELECT kind, name, id, details FROM resources WHERE owner = 'local'"
            ).fetchall()
            self.files = db.execute("SELECT resource_id, name, sha256 FROM files").fetchall()
        self.ids = {(kind, name): id for kind, name, id, _ in rows}
        self.details = {(kind, name): json.loads(details) for kind, name, _, details in rows}
        super().__init__(folder, **urls, **settings)

    def named(self, kind, name):
        return self.get(f"/v1/{kind}s/{self.ids[kind, name]}")

    def job_of(self, kind, name):
        return self.get(self.named(kind, name)["links"]["job"])

    def check_resources(self):
        """Each is listed, has its page, and gives back its files byte for byte."""
        listed = {(kind, item["name"]) for kind in KINDS for item in self.get(f"/v1/{kind}s")["items"]}
        assert listed >= set(self.ids)
        for (kind, name), id in self.ids.items():
            assert name in self.http.get(f"/{kind}s/{id}").raise_for_status().text
            resource, digests = (
                self.named(kind, name),
                {f: sha256 for of, f, sha256 in self.files if of == id},
            )
            for file in digests.keys() & LINKS.keys():
                digest = hashlib.sha256(self.download(resource, LINKS[file])).hexdigest()
                assert digest == digests.get(f"{file} without ids", digests[file]), (name, file)
