import pytest

from tempoloom.models.generators.weave import polish, wire


@pytest.fixture
def hasty(monkeypatch):
    """Little annealing and polishing, for tests of what must hold however well those go."""
    monkeypatch.setattr(wire, "_WORK", 1e5)
    monkeypatch.setattr(polish, "_WORK", 1e5)
    monkeypatch.setattr(polish, "_ROUNDS", 3)
    monkeypatch.setattr(polish, "_WORK_PER_EVENT", 200)
