"""Comparing paths by the file that they refer to."""

from pathlib import Path


def get_file_identity(path: Path) -> tuple[int, int] | None:
    """Return (device, inode), which all links to a file share, or None if `stat` fails."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
