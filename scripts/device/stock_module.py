"""Forwards to the firmware's frozen `ml` module that has the same name as this file.

An `ml` directory on the drive hides the whole frozen package, because packages do not merge along
`sys.path`. The bundle therefore has a copy of this file for each frozen module that it lacks.
"""

import sys


def _load_frozen_module(name: str) -> None:
    """Import the frozen module `name`, and copy its attributes into this module."""
    package = sys.modules[name.rpartition(".")[0]]
    drive_path = package.__path__
    package.__path__ = ".frozen/" + package.__name__.replace(".", "/")  # type: ignore[assignment]
    forwarder = sys.modules.pop(name)
    try:
        __import__(name)
    finally:
        package.__path__ = drive_path
    for attribute, value in sys.modules[name].__dict__.items():
        setattr(forwarder, attribute, value)


_load_frozen_module(__name__)
