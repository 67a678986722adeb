import itertools

import pytest


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Save text or bytes under a name that gives no hint of the format."""
    folder, numbers = tmp_path_factory.mktemp("files"), itertools.count()

    def save(content):
        path = folder / str(next(numbers))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
