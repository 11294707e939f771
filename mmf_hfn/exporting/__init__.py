"""Writing a model as ONNX, for `inference.onnx_runtime` or any other runtime."""
