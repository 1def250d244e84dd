"""The only import of LiteRT, which is not installed on a Python version that has no build of it."""

import sys

try:
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
    from ai_edge_litert.tools import flatbuffer_utils
except ModuleNotFoundError as error:
    if error.name != "ai_edge_litert":
        raise
    raise ImportError(
        "reading a model file needs LiteRT (ai-edge-litert), which is not installed for Python "
        f"{sys.version_info.major}.{sys.version_info.minor}: install yolocam with Python 3.14"
    ) from None

FILE_IDENTIFIER = b"TFL3"  # Bytes 4 to 7 of a `.tflite` file.

__all__ = ["FILE_IDENTIFIER", "Interpreter", "OpResolverType", "flatbuffer_utils", "schema"]
