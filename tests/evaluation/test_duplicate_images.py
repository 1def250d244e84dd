"""Detection of duplicate images by `yolocam eval`."""

import shutil
from pathlib import Path

import PIL.Image

PERSON_LABEL = "0 0.18 0.6 0.24 0.47\n"


def test_renamed_reencoded_and_resized_copies_are_duplicates(
    run_yolocam, person_model_path, bus_image_path
):
    original = PIL.Image.open(bus_image_path)
    shutil.copy(bus_image_path, "original.jpg")
    shutil.copy(bus_image_path, "renamed.jpg")
    original.save("reencoded.jpg", quality=60)
    original.resize((original.width // 2, original.height // 2)).save("resized.png")
    original.transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT).save("mirrored.jpg")  # No duplicate.
    for stem in ("original", "renamed", "reencoded", "resized", "mirrored"):
        Path(f"{stem}.txt").write_text(PERSON_LABEL)
    _, _, stderr = run_yolocam("eval", person_model_path, ".")
    assert "3 image(s) duplicate" in stderr
