"""Errors that the command line reports in one line, without a traceback."""

import sys


class CommandError(Exception):
    """An error that the user can correct. The message names the file and the cause."""


def format_error(error: Exception) -> str:
    """Return the error's message on one line, prefixed with the file name of an OSError."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())


def print_message(message: str) -> None:
    """Print a diagnostic to stderr, prefixed with the program name."""
    print(f"yolocam: {message}", file=sys.stderr)


def print_error(error: Exception) -> None:
    print_message(format_error(error))
