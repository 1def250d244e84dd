"""Feeding frames to the simulated sensor, on a simulated clock."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import uml
import utime
from image import Image

from yolocam.errors import CommandError, print_error
from yolocam.media.recording import Recorder
from yolocam.media.sources import Source
from yolocam.media.video import DEFAULT_FPS
from yolocam.simulator import csi

_CLOCK_READ_SECONDS = 1e-6  # Non-zero, so that a busy-wait loop terminates.
_PREDICT_SECONDS = 1e-3  # Non-zero, so that a script can divide by the inference time.

type _TimedImage = tuple[Image, Source, float]  # The time is in seconds from the first frame.


class EndOfFrames(BaseException):
    """Ends the script's main loop. It is a BaseException, to pass any `except Exception`."""


class _SimulatedClock:
    """The script's clock. Frames and sleeps advance it; the desktop's speed does not."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def advance(self, seconds: float) -> None:
        self.seconds += seconds

    def read_ns(self) -> int:
        self.advance(_CLOCK_READ_SECONDS)
        return round(self.seconds * 1e9)

    def add_latency(self, function: Callable[..., Any], seconds: float) -> Callable[..., Any]:
        """Return a wrapper of `function` that advances the clock by `seconds` in each call."""

        def call_with_latency(*args: object, **kwargs: object) -> object:
            self.advance(seconds)
            return function(*args, **kwargs)

        return call_with_latency


class FramePlayer:
    """Delivers each frame at its timestamp, and saves it once the script has drawn on it."""

    def __init__(self, sources: list[Source], recorder: Recorder, clock: _SimulatedClock) -> None:
        self._recorder, self._clock = recorder, clock
        self._images = self._read_images(sources)
        self._pending_frame: _TimedImage | None = None
        self.saved_frame_count = 0
        self.has_failed = False  # Whether any source has failed so far.

    def _read_images(self, sources: list[Source]) -> Iterator[_TimedImage]:
        start_time = (
            self._clock.seconds + 1 / DEFAULT_FPS
        )  # The first snapshot also takes a period.
        for source in sources:
            try:
                for frame in source.read_frames():
                    delay = start_time + frame.time - self._clock.seconds
                    if delay < 0 and source.is_video:
                        continue  # A slow script drops video frames, but never still images.
                    self._clock.advance(max(delay, 0))
                    yield frame.load_image(), source, frame.time
            except CommandError as error:
                print_error(error)
                self.has_failed = True

    def capture_frame(self, apply_settings: Callable[[Image], Image]) -> Image:
        """Save the previous frame and return the next, or raise EndOfFrames."""
        self.save_pending_frame()
        timed_image = next(self._images, None)
        if timed_image is None:
            raise EndOfFrames
        image, source, frame_time = timed_image
        frame = apply_settings(image)
        self._pending_frame = frame, source, frame_time
        return frame

    def save_pending_frame(self) -> None:
        pending_frame, self._pending_frame = self._pending_frame, None
        if pending_frame:
            self._recorder.save_frame(*pending_frame)
            self.saved_frame_count += 1


@contextmanager
def play_sources(sources: list[Source], recorder: Recorder) -> Iterator[FramePlayer]:
    """Connect `csi` to `sources` and `utime` to their timestamps. Close `recorder` on exit."""
    clock = _SimulatedClock()
    player = FramePlayer(sources, recorder, clock)
    is_complete = False
    with (
        ExitStack() as cleanup,
        patch.object(csi, "capture_frame", player.capture_frame),
        patch.object(utime, "timer", utime.Timer(clock.read_ns, clock.advance)),
        patch.object(uml.Model, "predict", clock.add_latency(uml.Model.predict, _PREDICT_SECONDS)),
    ):
        cleanup.callback(lambda: recorder.close(is_complete=is_complete))
        try:
            yield player
        finally:
            player.save_pending_frame()
        is_complete = not player.has_failed
