import pytest

from tempoloom.models.generators.weave.refinement import descent
from tempoloom.models.generators.weave.wiring import annealing


@pytest.fixture
def hasty(monkeypatch):
    """Little annealing and refinement, for tests of what must hold however well those go."""
    monkeypatch.setattr(annealing, "_WORK", 1e5)
    monkeypatch.setattr(annealing, "_WORK_PER_EVENT", 0)
    monkeypatch.setattr(descent, "_WORK", 1e5)
    monkeypatch.setattr(descent, "_ROUNDS", 3)
    monkeypatch.setattr(descent, "_WORK_PER_EVENT", 200)
