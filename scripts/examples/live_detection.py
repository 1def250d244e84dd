"""Detect objects in each camera frame, and draw them."""

import time

import csi

import ml
from ml.postprocessing.yolov8 import YoloV8

camera = csi.CSI()
camera.reset()
camera.pixformat(csi.RGB565)
camera.framesize(csi.VGA)

model = ml.Model("/rom/yolov8n_192.tflite", postprocess=YoloV8(threshold=0.4))

clock = time.clock()
while True:
    clock.tick()
    img = camera.snapshot()
    result = model.predict([img])
    ml.utils.draw_detections(img, result, model.labels)
    print(sum(len(detections) for detections in result), "found,", round(clock.fps(), 1), "fps")
