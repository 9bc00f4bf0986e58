import pytest

from controller.domain.diagnostic import Analysis

from .tripwire import Tripwire


@pytest.fixture(autouse=True)
def no_analysers(monkeypatch):
    """They have no effects to interrupt, and starting them would take most of the time."""
    for caller in ("evidence", "suggestions"):
        monkeypatch.setattr(f"controller.review.{caller}.analyse", lambda *_, **__: Analysis())


@pytest.fixture
def tripwire(monkeypatch):
    return Tripwire(monkeypatch)
