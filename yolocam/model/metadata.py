"""Reading the metadata that Ultralytics appends to a `.tflite` file as a zip archive."""

import ast
import json
import zipfile
from pathlib import Path
from typing import Any

_MAX_UNCOMPRESSED_BYTES = 2 << 20


def read_metadata(path: Path) -> dict[str, Any]:
    """Return the model's metadata, or an empty dict if it is missing, oversized or malformed."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                name = member.filename
                if "meta" in name.lower() and member.file_size <= _MAX_UNCOMPRESSED_BYTES:
                    parse = json.loads if name.endswith(".json") else ast.literal_eval
                    return dict(parse(archive.read(name).decode()))
    except zipfile.BadZipFile, ValueError, SyntaxError, TypeError:
        pass  # The camera ignores the archive, so a malformed one does not invalidate the model.
    return {}


def get_class_names(metadata: dict[str, Any]) -> list[str]:
    """Return the class names in class ID order, with their whitespace normalized."""
    names = metadata.get("names") or []
    if isinstance(names, dict):
        names = [names[key] for key in sorted(names, key=int)]
    return [" ".join(str(name).split()) for name in names]
