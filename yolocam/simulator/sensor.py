"""A stub of `sensor`, the firmware's older interface to `csi`, with module-level functions."""

from typing import Any

from yolocam.simulator import csi

# Frame sizes that only this module has.
QQCIF, QQSIF, QQQQVGA, LCD, QQVGA2 = (88, 72), (88, 60), (40, 30), (128, 160), (128, 160)
HQQQQVGA, HQQQVGA, HQQVGA = (30, 20), (60, 40), (120, 80)
B64X32, B64X64, B128X64 = (64, 32), (64, 64), (128, 64)
B128X128, B160X160, B320X320 = (128, 128), (160, 160), (320, 320)

_camera = csi.CSI()
snapshot, width, height = _camera.snapshot, _camera.width, _camera.height
set_pixformat = get_pixformat = _camera.pixformat
set_framesize = get_framesize = _camera.framesize
get_windowing = _camera.window
reset = flush = skip_frames = csi.ignore_setting


def set_windowing(*roi: Any) -> None:
    """Set the window to (x, y, w, h) or (w, h), given as one sequence or as separate numbers."""
    _camera.window(roi[0] if len(roi) == 1 else roi)


def __getattr__(name: str) -> object:
    if name.startswith("set_") and name.removeprefix("set_") in csi.IGNORED_SETTINGS:
        return csi.ignore_setting
    if name.isupper() and hasattr(csi, name):
        return getattr(csi, name)
    raise AttributeError(name)
