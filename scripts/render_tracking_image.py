"""Render docs/tracking.jpg: the tracker's output on a synthetic clip of two crossing portraits."""

import tempfile
from pathlib import Path

import PIL.Image

from scripts.support.recordings import ROOT, TEST_DATA, get_model_path
from yolocam import cli

FRAME_COUNT, FPS = 41, 20
FRAME_WIDTH, FRAME_HEIGHT = 400, 300
PANEL_FRAME_NUMBERS = (5, 15, 39)
PANEL_GAP = 6


def render_frame(progress: float) -> PIL.Image.Image:
    """As `progress` goes from 0 to 1, a small portrait moves left behind one that moves right."""
    source_image = PIL.Image.open(TEST_DATA / "astronaut.jpg")
    portrait = source_image.crop((0, 0, source_image.width * 7 // 10, source_image.height))
    frame = PIL.Image.new("RGB", (FRAME_WIDTH, FRAME_HEIGHT), (96, 104, 112))
    far, near = portrait.resize((126, 180)), portrait.resize((168, 240))
    far = far.transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT)
    frame.paste(far, (round((FRAME_WIDTH - far.width) * (1 - progress)), 50))
    frame.paste(near, (round((FRAME_WIDTH - near.width) * progress), 45))
    return frame


def main() -> None:
    panel_pitch = FRAME_WIDTH + PANEL_GAP
    figure_width = len(PANEL_FRAME_NUMBERS) * panel_pitch - PANEL_GAP
    figure = PIL.Image.new("RGB", (figure_width, FRAME_HEIGHT), "white")
    with tempfile.TemporaryDirectory() as directory:
        for index in range(FRAME_COUNT):
            render_frame(index / (FRAME_COUNT - 1)).save(Path(directory, f"{index + 1}.png"))
        model, output_directory = get_model_path("yolov8n_192"), Path(directory, "tracked")
        command = ["detect", model, directory, "--track", "--fps", FPS, "-o", output_directory]
        if status := cli.main([str(argument) for argument in command]):
            raise SystemExit(status)
        for index, frame_number in enumerate(PANEL_FRAME_NUMBERS):
            panel = PIL.Image.open(output_directory / f"{frame_number}.png")
            figure.paste(panel, (index * panel_pitch, 0))
    figure.save(ROOT / "docs/tracking.jpg", quality=80, optimize=True)


if __name__ == "__main__":
    main()
