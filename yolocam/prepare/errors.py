"""The exception of the `prepare` package."""


class UnsupportedModelError(ValueError):
    """A model cannot be prepared as requested. The caller adds the file's path to the message."""
