"""`shap-explainer fit`."""

from .fit_table import run

__all__ = ["run"]
