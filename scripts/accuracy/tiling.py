"""Measure person AP on the clips, with and without tiling."""

import ml
from ml.tiling import Tiler
from scripts.support.clips import CLIP_NAMES, Clip, load_person_model


def main() -> None:
    model = load_person_model("yolov8n_192", threshold=0.25)
    detectors: dict[str, ml.Model | Tiler] = {
        "whole frame": model,
        "2 x 2": Tiler(model),
        "3 x 3": Tiler(model, (3, 3)),
    }
    for clip in map(Clip, CLIP_NAMES):
        for label, detector in detectors.items():
            results = [detector.predict([frame]) for frame in clip.read_frames()]
            whole_clip_ap = 100 * clip.compute_person_ap(results)
            held_out_ap = 100 * clip.compute_person_ap(results, clip.halves[1])
            print(
                f"{clip.name}, {label}: AP {whole_clip_ap:.1f}; "
                f"on the second half {held_out_ap:.1f}"
            )


if __name__ == "__main__":
    main()
