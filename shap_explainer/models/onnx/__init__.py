"""ONNX models. Importing any part says what to install, if that is missing."""

from ...errors import needs_extra

with needs_extra("onnx", "An ONNX model"):
    import onnx  # noqa: F401
    import onnxruntime  # noqa: F401
