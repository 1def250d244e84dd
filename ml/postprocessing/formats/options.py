"""The options that resolve an ambiguous export."""

from micropython import const

CHANNELS_FIRST = const("channels_first")
CHANNELS_LAST = const("channels_last")
END_TO_END = const("end_to_end")
LAYOUTS = (CHANNELS_FIRST, CHANNELS_LAST, END_TO_END)


def validate_format_options(layout: object, units: object, box_output: object) -> None:
    """Raise `ValueError` unless each is None or one of its choices."""
    for name, value, choices in (
        ("layout", layout, LAYOUTS),
        ("units", units, ("normalized", "pixels")),
        ("box_output", box_output, (0, 1)),
    ):
        if value is not None and value not in choices:
            raise ValueError(f"{name} must be one of {choices}, got {value!r}")
