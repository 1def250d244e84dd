"""Count the people who cross a line in each direction, and print a message for each crossing."""

import csi

import ml
from ml.counting import LineCounter
from ml.postprocessing.yolov8 import YoloV8
from ml.tracking import Tracker

# A crossing from left to right counts as "in". Swap the endpoints to reverse the direction.
LINE_START, LINE_END = (320, 480), (320, 0)
PERSON = 0
YELLOW = (255, 255, 0)

camera = csi.CSI()
camera.reset()
camera.pixformat(csi.RGB565)
camera.framesize(csi.VGA)

# A low threshold is safe: a low-scoring detection can continue a track, but cannot start one.
model = ml.Model("/rom/yolov8n_192.tflite", postprocess=YoloV8(threshold=0.1, classes=[PERSON]))
tracker = Tracker()
counter = LineCounter(tracker, LINE_START, LINE_END)

while True:
    img = camera.snapshot()
    tracks = tracker.update(model.predict([img]))
    crossings = counter.update(tracks)
    totals = f"{counter.forward} in, {counter.backward} out"
    for track, direction in crossings:
        print(f"person {track.id} went {'in' if direction > 0 else 'out'}: {totals}")
    ml.utils.draw_detections(img, tracks, model.labels)
    img.draw_line(LINE_START + LINE_END, color=YELLOW, thickness=2)
    img.draw_string((8, 8), totals, YELLOW, scale=2)
