"""What a resource is called in the names of its downloads, and in their headings."""

import re

from tempoloom.models.report.result import Names
from tempoloom.workers import database
from tempoloom.workers.tables import Resource

STEM_BYTES = 180
"""A file's name has room for 255. A browser cuts a longer one at its end, which may hold a warning."""


def stem(name: str) -> str:
    """A name without its file extension, if it has one."""
    whole = re.sub(r"(\.[A-Za-z]\w{0,8})?(\.gz)?$", "", name)
    return whole.encode()[:STEM_BYTES].decode(errors="ignore")


def saved_as(row: Resource) -> str:
    """How the names of all its downloads begin, so that they sort together."""
    return f"{stem(row.name) or row.kind}-{'synthetic' if row.kind == 'network' else row.kind}"


def described_by(row: Resource) -> Names:
    """The log and the network that a result's report is about, by the names that they have now."""
    with database.session() as db:
        log = db.get(Resource, row.dataset_id) if row.dataset_id else None
        network = db.get(Resource, row.network_id or row.id)
    is_made_here = network is not None and network.kind == "network"
    return Names(
        log=log.name if log else None,
        network=saved_as(network) if network and is_made_here else row.details.get("synthetic_file"),
    )
