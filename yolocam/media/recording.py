"""Saving annotated frames, as images or as a video."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import av
import numpy
import PIL.Image
import PIL.ImageOps
from image import RGB565, Image

from yolocam import outputs
from yolocam.errors import CommandError, print_message
from yolocam.media.sources import VIDEO_SUFFIXES, Source, is_single_sequence
from yolocam.media.video import DEFAULT_FPS

_WRITABLE_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
_TIME_BASE = Fraction(1, 90000)
_BT601_COLORSPACE = 6  # AVCOL_SPC_SMPTE170M, the matrix that FFmpeg converts RGB with.


class _VideoEncoder:
    """Encodes H.264 with each frame's own timestamp. Frames are letterboxed to one size."""

    def __init__(self, path: Path, width: int, height: int) -> None:
        self._size = width, height
        self._container = av.open(str(path), "w")
        self._stream = self._container.add_stream("libx264", DEFAULT_FPS)
        codec_context = self._stream.cctx
        # Without B-frames, the container's duration is correct for any timestamps.
        codec_context.options = {"preset": "superfast", "crf": "21", "bf": "0"}
        # yuv420p, the pixel format that all players support, needs an even width and height.
        codec_context.width, codec_context.height = width + width % 2, height + height % 2
        codec_context.time_base = _TIME_BASE
        codec_context.colorspace = _BT601_COLORSPACE

    def write_frame(self, image: Image, time: float) -> None:
        rgb = numpy.asarray(image if image.format() == RGB565 else image.to_rgb565(copy=True))
        width, height = self._size
        if rgb.shape[:2] != (height, width):
            rgb = numpy.asarray(PIL.ImageOps.pad(PIL.Image.fromarray(rgb), self._size))
        rgb = numpy.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
        frame.pts, frame.time_base = round(time / _TIME_BASE), _TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))


class _PendingVideo:
    """A video of `source` that is written to a temporary file, and renamed to `name` at the end."""

    def __init__(
        self, directory: outputs.OutputDirectory, name: str, source: Source, size: tuple[int, int]
    ) -> None:
        self._directory, self._name, self._is_live = directory, name, source.is_live
        with ExitStack() as stack:
            self._temporary = stack.enter_context(directory.create_temporary(name))
            self.encoder = _VideoEncoder(self._temporary, *size)
            self._cleanup = stack.pop_all()

    def commit(self, *, is_complete: bool) -> Path:
        """Finish the video and return its path. An incomplete one replaces nothing."""
        directory, name = self._directory, self._name
        with self._cleanup:
            self.encoder.close()
            if directory.contains(name) and (not is_complete or directory.find_conflict(name)):
                name = directory.allocate_name(Path(name).stem, Path(name).suffix, replace=False)
                kind = "video" if is_complete else "incomplete video"
                _print_not_replaced(directory.path / self._name, f"the {kind} is saved as {name}")
            # No command can reproduce a webcam's recording, so none may replace it.
            directory.commit(self._temporary, name, replaceable=not self._is_live)
        return directory.path / name


def _print_not_replaced(path: Path, consequence: str) -> None:
    print_message(f"{path} is not replaced; {consequence}")


class Recorder:
    """Saves frames in `output`: a video file, or a directory with a file for each source.

    The constructor allocates the file names, and raises CommandError for a conflict. Neither a
    source nor `other_input` (the model or script) is replaced; `yolocam.outputs` has the rules.
    """

    def __init__(self, output: Path, sources: list[Source], other_input: Path) -> None:
        inputs = [*(source.path for source in sources), other_input]
        self._is_single_video = (
            output.suffix.lower() in {*VIDEO_SUFFIXES, ".gif"} and not output.is_dir()
        )
        self._pending_video: _PendingVideo | None = None
        self._current_source: Source | None = None
        self.last_video_path: Path | None = None
        if self._is_single_video:
            if output.suffix.lower() not in _WRITABLE_VIDEO_SUFFIXES:
                raise CommandError(
                    f"{output}: expected a video suffix that is one of "
                    f"{', '.join(_WRITABLE_VIDEO_SUFFIXES)}, got {output.suffix}"
                )
            if not is_single_sequence(sources):
                raise CommandError(
                    f"{output}: one file cannot hold several videos; pass a directory as --output"
                )
            outputs.check_paths([output], inputs)
            self._directory = outputs.OutputDirectory(output.parent, inputs)
            self._names = dict.fromkeys(sources, output.name)
        else:
            self._directory = outputs.OutputDirectory(output, inputs)
            self._names = {source: self._allocate_name(source) for source in sources}
            self._report_renamed_images()
        self._directory.path.mkdir(parents=True, exist_ok=True)

    def _allocate_name(self, source: Source) -> str:
        suffix = ".mp4" if source.is_video else ".png"
        return self._directory.allocate_name(source.path.stem, suffix, replace=not source.is_video)

    def _report_renamed_images(self) -> None:
        """Print one line if existing files, other than inputs, occupy the default image names."""
        renamed = {
            default_name: name
            for source, name in reversed(self._names.items())
            if not source.is_video
            and name != (default_name := f"{source.path.stem}.png")
            and not self._directory.is_input(default_name)
            and self._directory.find_conflict(default_name)
        }
        if renamed:
            default_name, name = renamed.popitem()
            others = f" (likewise for {len(renamed)} more)" if renamed else ""
            _print_not_replaced(
                self._directory.path / default_name, f"the image is saved as {name}{others}"
            )

    def _save_image(self, image: Image, source: Source) -> None:
        with self._directory.create_temporary(self._names[source]) as temporary:
            image.save(temporary)
            if self._directory.find_conflict(self._names[source]):  # Written since allocation.
                self._names[source] = self._allocate_name(source)
            self._directory.commit(temporary, self._names[source])

    def _save_video_frame(self, image: Image, source: Source, time: float) -> None:
        name = self._names[source]
        try:
            if not self._pending_video:
                size = image.width(), image.height()
                self._pending_video = _PendingVideo(self._directory, name, source, size)
            self._pending_video.encoder.write_frame(image, time)
        except av.FFmpegError as error:
            path = self._directory.path / name
            raise CommandError(f"{path}: cannot write the video: {error.strerror}") from None

    def save_frame(self, image: Image, source: Source, time: float) -> Path:
        """Save a frame of `source`, and return the output path. A video exists after `close`."""
        if source is not self._current_source and not self._is_single_video:
            self.close()
        self._current_source = source
        if source.is_video or self._is_single_video:
            self._save_video_frame(image, source, time)
        else:
            self._save_image(image, source)
        return self._directory.path / self._names[source]

    def close(self, *, is_complete: bool = True) -> None:
        """Finish the video that is being written, if there is one."""
        pending, self._pending_video = self._pending_video, None
        if pending:
            self.last_video_path = pending.commit(is_complete=is_complete)
