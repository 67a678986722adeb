import pytest

from tempoloom.models.files.read import read
from tests.models.report.logs import chatter


@pytest.fixture(scope="session")
def messages(shared):
    """The start of CollegeMsg: few enough events for plain Python to follow."""
    return read(shared / "data" / "logs" / "CollegeMsg.txt.gz").take(slice(0, 12_000))


@pytest.fixture(scope="session", params=["random", "real"])
def log(request):
    return chatter() if request.param == "random" else request.getfixturevalue("messages")
