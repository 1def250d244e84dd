"""Recognizing script errors that are caused by a firmware feature that the simulator lacks."""

import re
from types import ModuleType

# The camera's versions of these modules have more attributes than the desktop's.
_PARTIAL_MODULES = (
    "csi", "gc", "image", "machine", "micropython", "omv", "os", "pyb", "sensor", "sys", "time",
    "ulab", "utime",
)  # fmt: skip


def _get_qualified_name(owner: object) -> str:
    """Return the dotted name of a module, of a class, or of an instance's class."""
    if isinstance(owner, ModuleType):
        return owner.__name__
    owner_class = owner if isinstance(owner, type) else type(owner)
    return f"{owner_class.__module__}.{owner_class.__name__}"


def describe_missing_feature(error: Exception, *, has_checkout: bool) -> str | None:
    """Return a message that names the missing module or attribute; None for any other error."""
    if isinstance(error, ImportError) and error.name:
        if match := re.match(r"cannot import name '(\w+)'", str(error)):
            owner, name = error.name, match[1]
        else:
            owner, _, name = error.name.rpartition(".")
    elif isinstance(error, AttributeError) and error.name:
        owner, name = _get_qualified_name(error.obj), error.name
    else:
        return None
    owner = owner.removeprefix("yolocam.simulator.")
    if (owner == "ml.postprocessing" or (owner, name) == ("ml", "apps")) and not has_checkout:
        return f"{owner}.{name} is not part of yolocam; to load OpenMV's, pass --openmv CHECKOUT"
    if not owner:
        return f"the desktop has no stub for the module {name}"
    if owner.partition(".")[0] in _PARTIAL_MODULES:
        return f"the desktop has no stub for {owner}.{name}"
    return None
