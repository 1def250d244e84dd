"""Decode a recorded output of yolov8n_192.tflite, and draw the result on its image."""

import image

import ml
from ml.postprocessing.yolov8 import YoloV8
from scripts.support import recordings
from scripts.support.recordings import ROOT, TEST_DATA

OUTPUT_PATH = ROOT / "build/demo/astronaut.png"


def main() -> None:
    print("This is a recording of yolov8n_192.tflite's output; only the decoding runs now.")
    result = recordings.load_recordings(TEST_DATA)[0].decode(YoloV8(threshold=0.4))
    for rect, score, _ in ml.utils.best_first(result):
        print(f"person {score:.3f} at x, y, w, h = {rect}")
    img = image.Image(TEST_DATA / "astronaut.jpg")
    ml.utils.draw_detections(img, result, ["person"])
    OUTPUT_PATH.parent.mkdir(parents=True, exist_ok=True)
    img.save(OUTPUT_PATH)
    print(f"Saved {OUTPUT_PATH.relative_to(ROOT)}. To run a model: make demo MODEL=... IMAGE=...")


if __name__ == "__main__":
    main()
