import pytest

from .analysers import without_analysers
from .tripwire import Tripwire


@pytest.fixture
def tripwire(monkeypatch):
    with without_analysers():
        yield Tripwire(monkeypatch)
