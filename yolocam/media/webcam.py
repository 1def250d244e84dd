"""Capturing frames from a webcam through PyAV."""

import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

import av
from av.container import InputContainer

from yolocam.errors import CommandError
from yolocam.media.video import DEFAULT_FPS, Frame, read_container

_SHUTDOWN_TIMEOUT_SECONDS = 2


def _open_device(index: int) -> InputContainer:
    if sys.platform == "darwin":  # Cameras reject AVFoundation's default of 29.97 fps.
        return av.open(str(index), "r", "avfoundation", {"framerate": str(DEFAULT_FPS)})
    if sys.platform == "win32":
        devices = av.enumerate_input_devices("dshow")
        names = [device.name for device in devices if "video" in device.media_types]
        if index >= len(names):
            raise ValueError(f"not found; there are {len(names)} webcam(s), indexed from 0")
        return av.open(f"video={names[index]}", "r", "dshow")
    return av.open(f"/dev/video{index}", "r", "v4l2")


def read_frames(index: int) -> Iterator[Frame]:
    """Yield the latest frame on each iteration. A capture thread drops the unconsumed ones."""
    latest: queue.Queue[Frame | Exception] = queue.Queue()
    stop_event = threading.Event()

    def capture_frames() -> None:
        name = f"webcam {index}"
        try:
            with closing(read_container(name, partial(_open_device, index))) as frames:
                for frame in frames:
                    if stop_event.is_set():
                        return
                    with suppress(queue.Empty):
                        latest.get_nowait()
                    latest.put(frame)
            raise CommandError(f"{name}: the stream ended unexpectedly")
        except Exception as error:
            latest.put(error)

    thread = threading.Thread(target=capture_frames, daemon=True)
    thread.start()
    try:
        while isinstance(item := latest.get(), Frame):
            yield item
        raise item
    finally:
        stop_event.set()
        # The thread releases the device at its next frame, which a stalled device never delivers.
        thread.join(timeout=_SHUTDOWN_TIMEOUT_SECONDS)
