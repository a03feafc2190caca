import pytest

from tests.corpus.holds.outages import Clock


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)
