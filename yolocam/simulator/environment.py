"""Patching the interpreter with a camera's modules, drives and Python libraries."""

import builtins
import gc
import importlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import FileFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import micropython
import utime

import ml.postprocessing
from yolocam.errors import CommandError
from yolocam.simulator import csi, machine, pyb, sensor
from yolocam.simulator.loader import MicroPythonLoader

_FREE_HEAP_BYTES = 4 << 20  # Constant, since CPython's memory use is unrelated to a camera's.
# MicroPython also imports these with a "u" prefix, as in `ustruct`.
_U_PREFIXED_MODULES = (
    "array", "binascii", "collections", "io", "json", "os", "random", "re", "struct",
)  # fmt: skip
_OS_PATH_FUNCTIONS = ("listdir", "mkdir", "remove", "rename", "rmdir", "stat")


class _SearchPathExtension(NamedTuple):
    """Directories to append to `sys.path`, or to a package's `__path__`."""

    module: ModuleType
    attribute: str
    directories: list[Path]


def _translate_path(path: object, rom_directory: Path | None) -> object:
    """Map /flash and /sdcard to the working directory, and /rom to `rom_directory`."""
    if not (isinstance(path, str) and path.startswith("/")):
        return path
    drive, _, relative_path = path[1:].partition("/")
    if drive != "rom":
        return Path(relative_path) if drive in ("flash", "sdcard") else path
    if not rom_directory:
        raise CommandError(f"{path}: pass --rom DIR, the directory to mount as /rom")
    return rom_directory / relative_path


def _wrap_path_function(
    function: Callable[..., Any], rom_directory: Path | None
) -> Callable[..., Any]:
    """Return a wrapper of `function` that accepts camera paths as positional arguments."""

    def call_with_desktop_paths(*args: object, **kwargs: object) -> object:
        return function(*(_translate_path(argument, rom_directory) for argument in args), **kwargs)

    return call_with_desktop_paths


def _list_firmware_search_paths(checkout: Path) -> list[_SearchPathExtension]:
    libraries = checkout / "scripts/libraries"
    packages = sorted(libraries.glob("ml/*/ml"))  # The firmware's build merges these into one `ml`.
    if not packages:
        raise CommandError(
            f"{checkout}: not a checkout of OpenMV 5: it has no scripts/libraries/ml/*/ml"
        )
    subpackages = [package / "postprocessing" for package in packages]
    return [
        _SearchPathExtension(sys, "path", [libraries]),
        _SearchPathExtension(ml, "__path__", packages),
        _SearchPathExtension(ml.postprocessing, "__path__", subpackages),
    ]


@contextmanager
def simulate_camera(
    script_directory: Path, rom_directory: Path | None, checkout: Path | None
) -> Iterator[None]:
    """Give this interpreter a camera's modules and drives. `checkout` is OpenMV's repository."""
    # Reloading `sensor` resets the settings that an earlier script left in it.
    sys.modules.update(csi=csi, machine=machine, pyb=pyb, sensor=importlib.reload(sensor))
    sys.modules.update({f"u{name}": importlib.import_module(name) for name in _U_PREFIXED_MODULES})
    rom_directory = rom_directory or (checkout and checkout / "lib/models")
    attributes_by_module: dict[ModuleType, dict[str, Any]] = {
        time: {name: getattr(utime, name) for name in utime.__all__},
        gc: {
            "mem_free": lambda: _FREE_HEAP_BYTES,
            "mem_alloc": lambda: 0,
            "threshold": lambda *_: -1,
        },
        builtins: {"const": micropython.const, "open": _wrap_path_function(open, rom_directory)},
        os: {
            name: _wrap_path_function(getattr(os, name), rom_directory)
            for name in _OS_PATH_FUNCTIONS
        },
    }
    extensions = [_SearchPathExtension(sys, "path", [script_directory])]
    if checkout:
        extensions += _list_firmware_search_paths(checkout)
    with ExitStack() as stack:
        for module, attributes in attributes_by_module.items():
            stack.enter_context(patch.multiple(module, create=True, **attributes))
        # Appended, so that neither the checkout nor an ml/ beside the script shadows yolocam's.
        for module, attribute, directories in extensions:
            entries = [str(directory) for directory in directories]
            search_path = [*getattr(module, attribute), *entries]
            stack.enter_context(patch.object(module, attribute, search_path))
            finders = {entry: FileFinder(entry, (MicroPythonLoader, [".py"])) for entry in entries}
            stack.enter_context(patch.dict(sys.path_importer_cache, finders))
        yield
