"""Reading and writing video files."""

import itertools
from fractions import Fraction
from pathlib import Path

import numpy
import PIL.Image
import pytest

import videos
from yolocam.errors import CommandError
from yolocam.media import video
from yolocam.media.recording import Recorder
from yolocam.media.sources import find_sources

pytestmark = pytest.mark.usefixtures("empty_working_directory")

CORNER_INDICES = numpy.ix_([0, -1], [0, -1])
MAX_ENCODING_ERROR = 12
MAX_REENCODING_ERROR = 16


def get_pixels(frame):
    return numpy.asarray(frame.load_image().to_ndarray("B")).astype(int)


def get_times(frames):
    return [round(frame.time, 3) for frame in frames]


def measure_color_error(frame):
    """Return the largest error of the test pattern's top left and bottom right pixels."""
    return abs(get_pixels(frame)[[0, -1], [0, -1]] - (videos.BLUE, videos.RED)).max()


def record_copy(input_path, output_path):
    """Save every frame of `input_path` through a Recorder, and return the saved file's path."""
    sources = find_sources([Path(input_path)])
    recorder = Recorder(Path(output_path), sources, other_input=Path("model"))
    [saved_path] = {
        recorder.save_frame(frame.load_image(), source, frame.time)
        for source in sources
        for frame in source.read_frames()
    }
    recorder.close()
    return saved_path


@pytest.mark.parametrize("name", ["a.mp4", "12:30 été.MOV", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_container_format_is_decoded(name):
    [source] = find_sources([videos.write_pattern_video(name, frame_count=3)])
    frames = list(source.read_frames())
    assert [frame.number for frame in frames] == [1, 2, 3]
    assert get_times(frames) == [0, 0.04, 0.08]
    assert measure_color_error(frames[-1]) < MAX_ENCODING_ERROR


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_display_rotation_is_applied(quarter_turns, is_mirrored):
    def set_rotation(stream):
        stream.set_display_rotation(90 * quarter_turns, is_mirrored)

    path = videos.write_pattern_video("a.mp4", frame_count=2, configure_stream=set_rotation)
    expected = numpy.rot90(videos.create_pattern(), quarter_turns)[:, :: -1 if is_mirrored else 1]
    for pixels in map(get_pixels, video.read_frames(path)):
        assert pixels.shape == expected.shape
        assert abs(pixels[CORNER_INDICES] - expected[CORNER_INDICES]).max() < MAX_ENCODING_ERROR


def test_pixel_aspect_ratio_is_applied():
    def set_aspect_ratio(stream):
        stream.cctx.sample_aspect_ratio = Fraction(3, 2)

    path = videos.write_pattern_video("a.mp4", frame_count=1, configure_stream=set_aspect_ratio)
    [frame] = video.read_frames(path)
    assert get_pixels(frame).shape == (48, 96, 3)


def test_gif_is_a_video_only_if_animated_and_passed_by_name():
    red, blue = (PIL.Image.new("RGB", (9, 7), color) for color in ("red", "blue"))
    red.save("animated.gif", save_all=True, append_images=[blue, red], duration=[100, 3000, 50])
    red.save("still.gif")
    sources = find_sources([Path("animated.gif"), Path("still.gif"), Path()])
    assert [source.is_video for source in sources] == [True, False, False, False]
    assert get_times(sources[0].read_frames()) == [0, 0.1, 3.1]


def test_times_start_at_zero_and_increase_across_concatenated_files():
    path = videos.write_pattern_video("a.ts", frame_count=3, timestamps_ms=[7000, 7040, 7080])
    path.write_bytes(path.read_bytes() * 2)
    assert get_times(itertools.islice(video.read_frames(path), 6)) == [
        0,
        0.04,
        0.08,
        0.12,
        0.16,
        0.2,
    ]


@pytest.mark.parametrize(("fps", "expected_numbers"), [(10, [1, 4, 6, 9]), (25, [*range(1, 11)])])
def test_fps_limits_the_frame_rate(fps, expected_numbers):
    [source] = find_sources([videos.write_pattern_video("a.mkv", frame_count=10)], fps=fps)
    assert [frame.number for frame in source.read_frames()] == expected_numbers


@pytest.mark.parametrize("name", ["a.mkv", "a.avi", "a.mp4"])
def test_truncated_video_yields_its_frames_and_then_fails(name):
    path = videos.write_pattern_video(name, frame_count=100, faststart=True)
    frames = []
    with pytest.raises(CommandError, match=f"{name}: truncated"):
        for frame in video.read_frames(videos.truncate_to_half(path)):
            frames.append(frame)
    assert 40 < len(frames) < 52


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("unfinished.mp4", "truncated"),
        ("empty.mp4", "not a video"),
        ("missing.mp4", "No such file"),
        ("subtitles.mkv", "no video stream"),
    ],
)
def test_file_without_frames_fails(name, cause):
    videos.truncate_to_half(videos.write_pattern_video("unfinished.mp4", frame_count=10))
    Path("empty.mp4").touch()
    Path("subtitles.mkv").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    with pytest.raises(CommandError, match=f"^{name}: .*{cause}"):
        next(video.read_frames(Path(name)))


@pytest.mark.parametrize("output_path", ["out.mp4", "new/out.mkv", "out.mov", "directory"])
def test_recording_preserves_irregular_times_and_colors_at_an_odd_size(output_path):
    timestamps_ms = [0, 10, 500, 520, 9000]
    pattern = videos.create_pattern(width=1281, height=721)
    input_path = videos.write_video("a.mkv", [pattern] * 5, timestamps_ms=timestamps_ms)
    frames = list(video.read_frames(record_copy(input_path, output_path)))
    assert get_times(frames) == [timestamp / 1000 for timestamp in timestamps_ms]
    assert get_pixels(frames[-1]).shape == (722, 1282, 3)
    assert measure_color_error(frames[-1]) < MAX_REENCODING_ERROR


def test_recording_letterboxes_images_to_the_first_size():
    Path("in").mkdir()
    PIL.Image.new("RGB", (64, 32), "white").save("in/1.png")
    PIL.Image.new("L", (8, 8), "white").save("in/2.png")
    first, second = map(get_pixels, video.read_frames(record_copy("in", "out.mp4")))
    assert first.min() > 240
    assert second[:, :12].max() < 16
    assert second[:, 20:44].min() > 240


def test_recording_in_a_directory_takes_the_next_free_name():
    original = videos.write_pattern_video("a.mp4", frame_count=1).read_bytes()
    assert [record_copy("a.mp4", ".").name for _ in range(2)] == ["a-2.mp4", "a-3.mp4"]
    assert Path("a.mp4").read_bytes() == original


@pytest.mark.parametrize(
    ("output_path", "cause"), [("a.mp4", "already exists"), ("b.gif", r"one of \.mp4")]
)
def test_invalid_recording_path_is_rejected(output_path, cause):
    original = videos.write_pattern_video("a.mp4", frame_count=1).read_bytes()
    with pytest.raises(CommandError, match=cause):
        record_copy("a.mp4", output_path)
    assert Path("a.mp4").read_bytes() == original
