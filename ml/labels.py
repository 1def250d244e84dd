"""Reads the class names in the `.txt` file beside a model."""

import errno


def get_labels_path(model_path: str) -> str:
    """Return `model_path` with the extension `.txt`."""
    dot_index = model_path.rfind(".")
    return (model_path[:dot_index] if dot_index > model_path.rfind("/") else model_path) + ".txt"


def read_labels(model_path: str) -> "list[str] | None":
    """Return the names in a model's labels file, or None if it is missing or empty."""
    return read_labels_file(get_labels_path(model_path))


def read_labels_file(path: str) -> "list[str] | None":
    """Return the names in a UTF-8 file, one per line, or None if it is missing or empty."""
    try:
        with open(path, "rb") as file:
            if file.seek(0, 2) > 2 << 20:
                raise ValueError(f"{path}: the limit for a labels file is 2 MiB")
            file.seek(0)
            text = file.read().decode()
    except OSError as error:
        if error.errno == errno.ENOENT:
            return None
        raise
    except UnicodeError:
        raise ValueError(f"cannot decode {path}: save it as UTF-8") from None
    # MicroPython has no utf-8-sig codec, and its strip() works on bytes, so the BOM is replaced.
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if not text:
        return None
    lines = [line.strip() for line in text.split("\n")]
    if lines[0].startswith("0"):
        from ml.numbered_labels import strip_class_ids

        return strip_class_ids(lines)
    return lines
