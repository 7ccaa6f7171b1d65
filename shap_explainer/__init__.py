"""Exact Shapley explanations of a robot's battery predictions."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# The generated `msg` and `srv` packages may be installed apart from these sources.
__path__ = extend_path(__path__, __name__)
__version__ = "0.3.0"
__all__ = [
    "Advice",
    "Cause",
    "Explainer",
    "ExplainerError",
    "Explanation",
    "Explanations",
    "Status",
    "Verdict",
]

if TYPE_CHECKING:
    from .answers.batch import Explanations
    from .answers.explanation import Advice, Explanation
    from .codes import Cause, Status, Verdict
    from .errors import ExplainerError
    from .explainer import Explainer

_MODULES = {
    "Explainer": "explainer",
    "Explanations": "answers.batch",
    "ExplainerError": "errors",
    "Explanation": "answers.explanation",
    "Advice": "answers.explanation",
    "Cause": "codes",
    "Status": "codes",
    "Verdict": "codes",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a client of `shap_explainer.msg` loads only the messages."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
