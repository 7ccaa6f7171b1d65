import pytest


@pytest.fixture
def no_second_try(monkeypatch):
    """Enumeration would otherwise make up for a game whose shares do not add up."""
    monkeypatch.setattr("shap_explainer.solver.Solver._whole_game", None)
