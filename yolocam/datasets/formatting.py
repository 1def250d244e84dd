"""Formatting of lists in notes and error messages."""

from collections.abc import Sequence


def format_list(items: Sequence[object], max_items: int = 5) -> str:
    """Join the first `max_items` items with commas, and append the number omitted."""
    suffix = f" and {len(items) - max_items} more" if len(items) > max_items else ""
    return ", ".join(map(str, items[:max_items])) + suffix
