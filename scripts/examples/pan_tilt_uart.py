"""Follow one person with a pan-tilt mount: send a line over UART for each frame.

A line is "x,y,score", or "none" while the person is occluded or absent. x and y range from
-100 (left, top) to 100, with 0 at the centre of the image; score is in percent.
"""

import csi
from machine import UART

import ml
from ml.following import Follower
from ml.postprocessing.yolov8 import YoloV8
from ml.tracking import Tracker

UART_BUS = 3  # See the board's pinout for its UART buses.
PERSON = 0

camera = csi.CSI()
camera.reset()
camera.pixformat(csi.RGB565)
camera.framesize(csi.VGA)

uart = UART(UART_BUS, 115200)
# A low threshold is safe: a low-scoring detection can continue a track, but cannot start one.
model = ml.Model("/rom/yolov8n_192.tflite", postprocess=YoloV8(threshold=0.1, classes=[PERSON]))
tracker = Tracker()
# Select the person who has been tracked longest. Scores are too coarsely quantized to rank people:
# they differ by one step from frame to frame.
follower = Follower(tracker, key=lambda track: track.age)


def normalize_position(position: int, size: int) -> int:
    """Map 0..`size` to -100..100, clamped: a predicted track can drift outside the image."""
    return min(max(round(200 * position / size) - 100, -100), 100)


while True:
    img = camera.snapshot()
    target = follower.update(tracker.update(model.predict([img])))
    if target is None:
        uart.write("none\n")
        continue
    ml.utils.draw_detections(img, [target], model.labels)
    x, y, w, h = target.rect
    pan = normalize_position(x + w // 2, img.width())
    tilt = normalize_position(y + h // 2, img.height())
    uart.write(f"{pan},{tilt},{round(100 * target.score)}\n")
