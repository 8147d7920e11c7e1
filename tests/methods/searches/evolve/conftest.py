import pytest

from alphaloom.formulas import OPERATORS


@pytest.fixture(autouse=True)
def _no_added_operators(monkeypatch):
    """Those that other tests register would change every draw."""
    monkeypatch.setattr(OPERATORS, "_custom", {})
