import pytest

from tempoloom.models.files.read import read
from tempoloom.models.report import compare
from tempoloom.models.report.properties.table import PROPERTIES
from tests.models.report.logs import chatter


@pytest.fixture(scope="session")
def messages(shared):
    """The start of CollegeMsg: few enough events for plain Python to follow."""
    return read(shared / "data" / "logs" / "CollegeMsg.txt.gz").take(slice(0, 12_000))


@pytest.fixture(scope="session", params=["random", "real"])
def log(request):
    return chatter() if request.param == "random" else request.getfixturevalue("messages")


@pytest.fixture(scope="module", autouse=True)
def _only_what_is_read(request):
    """A module that reads few figures lists their properties in MEASURED, and is spared the others."""
    with pytest.MonkeyPatch.context() as patch:
        if (wanted := getattr(request.module, "MEASURED", None)) is not None:
            names = {f"tempoloom.models.report.properties.{name}" for name in ("size", *wanted)}
            patch.setattr(compare, "PROPERTIES", [row for row in PROPERTIES if row[1].__module__ in names])
        yield
