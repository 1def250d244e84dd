"""Reading whole files, up to a size limit."""

import os
import stat

MIB = 1 << 20
MAX_MODEL_BYTES = 512 * MIB  # YOLOv8x in float32 is about 260 MiB.


def read_file(path: str | os.PathLike[str], max_bytes: int, kind: str) -> bytes:
    """Return a file's bytes, or raise ValueError if it exceeds `max_bytes`.

    `kind` names the type of file in the error message, such as "a model".
    """
    limit = f"the limit for {kind} is {max_bytes // MIB} MiB"
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size > max_bytes:
            raise ValueError(f"{path}: the file is {status.st_size:,} bytes; {limit}")
        try:
            # A pipe or device reports no size, so the read itself is bounded.
            data = file.read(-1 if stat.S_ISREG(status.st_mode) else max_bytes + 1)
        except MemoryError:
            raise ValueError(f"{path}: not enough memory to read the file ({limit})") from None
    if len(data) > max_bytes:
        raise ValueError(f"{path}: the file is too large; {limit}")
    return data


def read_model_file(path: str | os.PathLike[str]) -> bytes:
    """Return a model file's bytes, or raise ValueError if it exceeds `MAX_MODEL_BYTES`."""
    return read_file(path, MAX_MODEL_BYTES, "a model")
