"""A stub of `csi`: a sensor whose frames come from images or a video."""

from collections.abc import Callable, Sequence

import image

from yolocam.errors import CommandError

GRAYSCALE, RGB565 = image.GRAYSCALE, image.RGB565

# Each frame size constant is a (width, height) tuple.
QQQVGA, QQVGA, QVGA, VGA = (80, 60), (160, 120), (320, 240), (640, 480)
QCIF, CIF, QSIF, SIF = (176, 144), (352, 288), (176, 120), (352, 240)
HQVGA, HVGA, WVGA, WVGA2 = (240, 160), (480, 320), (720, 480), (752, 480)
SVGA, XGA, WXGA, SXGA, UXGA = (800, 600), (1024, 768), (1280, 768), (1280, 1024), (1600, 1200)
HD, FHD, QHD, SXGAM = (1280, 720), (1920, 1080), (2560, 1440), (1280, 960)
QXGA, WQXGA, WQXGA2 = (2048, 1536), (2560, 1600), (2592, 1944)

# Methods of `CSI` that have no effect on recorded frames.
IGNORED_SETTINGS = (
    "auto_blc", "auto_exposure", "auto_gain", "auto_rotation", "auto_whitebal", "brightness",
    "contrast", "flush", "framebuffers", "framerate", "gainceiling", "hmirror", "quality", "reset",
    "saturation", "transpose", "vflip",
)  # fmt: skip


def capture_frame(apply_settings: Callable[[image.Image], image.Image]) -> image.Image:
    """Return the next frame. `playback.play_sources` replaces this if there is a source."""
    raise CommandError("snapshot() needs a source: pass --images DIR or --video FILE")


def ignore_setting(*arguments: object, **options: object) -> None:
    """Accept any arguments, and do nothing."""


class CSI:
    """Letterboxes each image to the frame size with black padding, then crops it to the window."""

    def __init__(self, *arguments: object, **options: object) -> None:
        self._pixformat = RGB565
        self._frame_size: tuple[int, ...] | None = None
        self._window: tuple[int, ...] | None = None

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name not in IGNORED_SETTINGS:
            raise AttributeError(name)
        return ignore_setting

    def pixformat(self, pixformat: int | None = None) -> int:
        self._pixformat = pixformat or self._pixformat
        return self._pixformat

    def framesize(self, size: Sequence[int] | None = None) -> tuple[int, ...] | None:
        if size:
            self._frame_size, self._window = tuple(size), None
        return self._frame_size

    def window(self, roi: Sequence[int] | None = None) -> tuple[int, ...]:
        """Get or set the window: (x, y, w, h), or a centered (w, h), clipped to the frame."""
        width, height = self.width(), self.height()
        if roi:
            if len(roi) not in (2, 4):
                raise ValueError("Expected (w, h) or (x, y, w, h) tuple/list.")
            w, h = roi[-2:]
            x, y = roi[:2] if len(roi) == 4 else (width // 2 - w // 2, height // 2 - h // 2)
            left, top = max(x, 0), max(y, 0)
            w, h = min(x + w, width) - left, min(y + h, height) - top
            if w < 1 or h < 1:
                raise ValueError("ROI does not overlap on the image!")
            self._frame_size, self._window = (width, height), (left, top, w, h)
        return self._window or (0, 0, width, height)

    def width(self) -> int:
        """Return the width of the frame size, not of the window, as the firmware does."""
        return (self._frame_size or QVGA)[0]

    def height(self) -> int:
        return (self._frame_size or QVGA)[1]

    def _apply_settings(self, source_image: image.Image) -> image.Image:
        width, height = self._frame_size or (source_image.width(), source_image.height())
        hint = image.BILINEAR | image.CENTER | image.SCALE_ASPECT_KEEP
        frame = image.Image(width, height, self._pixformat).draw_image(source_image, hint=hint)
        return frame.crop(roi=self._window) if self._window else frame

    def snapshot(
        self, *, time: int = -1, frames: int = -1, blocking: bool = True
    ) -> image.Image | None:
        """Return the next frame. A warm-up call, with `time` or `frames`, consumes none."""
        return None if time >= 0 or frames >= 0 else capture_frame(self._apply_settings)
