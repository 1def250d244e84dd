"""The camera's modules under `yolocam run`, and the firmware's Python from a checkout."""

import sys
from pathlib import Path

import PIL.Image
import pytest

from commands import assert_one_line_error, get_stdout

SENSOR_SCRIPT = """
import sensor
print(sensor.get_pixformat() == sensor.RGB565)
sensor.reset()
sensor.set_pixformat(sensor.GRAYSCALE)
sensor.set_framesize(sensor.QVGA)
sensor.set_windowing((101, 300))
print(sensor.get_windowing(), sensor.width())
sensor.set_windowing(300, 10, 50, 60)
sensor.set_auto_gain(False, gain_db=3)
sensor.skip_frames(time=2000)
img = sensor.snapshot()
print(img.width(), img.height(), img.get_pixel((5, 5)))
"""
SENSOR_OUTPUT = ["True", "(110, 0, 101, 240) 320", "20 60 255"]
CHECKOUT_SCRIPT = """
import gain, ml.apps
from ml.postprocessing.other import Other
from ml.postprocessing.ultralytics import YoloV8
print(gain.GAIN, ml.apps.NAME, Other().get_half(), open("/rom/note.txt").read())
"""


@pytest.fixture
def run_source(run_yolocam):
    """A function that runs source code as a camera script, on one white image."""
    PIL.Image.new("RGB", (64, 48), "white").save("a.png")

    def run(source, *options):
        Path("main.py").write_text(source)
        return run_yolocam("run", "main.py", "--images", "a.png", *options)

    return run


def get_lines(result):
    return get_stdout(result).splitlines()


def test_sensor_applies_pixel_format_frame_size_and_window(run_source):
    assert get_lines(run_source(SENSOR_SCRIPT)) == SENSOR_OUTPUT


def test_sensor_settings_are_reset_between_scripts(run_source):
    assert get_lines(run_source(SENSOR_SCRIPT)) == get_lines(run_source(SENSOR_SCRIPT))


def test_pwm_frequency_change_preserves_the_duty_in_its_unit(run_source):
    script = """
from machine import PWM, Pin
servo = PWM(Pin("P7"), freq=50, duty_ns=1_500_000)
servo.freq(100)
print(servo.duty_u16())
servo.duty_u16(65535)
servo.freq(200)
servo.deinit()
"""
    assert get_lines(run_source(script)) == [
        "PWM P7: 50 Hz, 1500000 ns", "PWM P7: 100 Hz, 1500000 ns", "9830",
        "PWM P7: 100 Hz, 10000000 ns", "PWM P7: 200 Hz, 5000000 ns", "PWM P7: off",
    ]  # fmt: skip


def test_pwm_rejects_a_float_duty(run_source):
    result = run_source("import machine\nmachine.PWM('P7', 50).duty_ns(1.5e6)")
    assert_one_line_error(result, "main.py:2", "TypeError")


def test_pwm_rejects_a_zero_frequency(run_source):
    assert_one_line_error(run_source("import machine\nmachine.PWM('P7', 0)"), "freq too small")


def test_servo_angle_is_quantized_and_clamped(run_source):
    script = """
import pyb
servo = pyb.Servo(1)
for angle in -45, 170:
    servo.angle(angle)
    print(servo.angle())
"""
    assert get_lines(run_source(script)) == [
        "PWM Servo(1): 50 Hz, 1020000 ns", "-44", "PWM Servo(1): 50 Hz, 2420000 ns", "85",
    ]  # fmt: skip


def test_gc_reports_free_memory(run_source):
    assert get_lines(run_source("import gc; print(gc.mem_free() > gc.mem_alloc())")) == ["True"]


def test_u_prefixed_module_is_importable(run_source):
    assert get_lines(run_source("import ustruct; print(ustruct.pack('B', 2))")) == [r"b'\x02'"]


def test_class_level_const_is_visible_in_methods(run_source):
    script = """
class Buffer:
    _SIZE = const(2)
    def get_size(self):
        return _SIZE
print(Buffer().get_size())
"""
    assert get_lines(run_source(script)) == ["2"]


def test_os_functions_accept_camera_paths(run_source):
    # The assertion stops the script before it writes, if /sdcard is not the working directory.
    script = """
import os
assert os.listdir("/sdcard") == os.listdir()
os.mkdir("/sdcard/snaps")
open("/sdcard/snaps/a.txt", "w").close()
os.rename("/sdcard/snaps/a.txt", "/flash/snaps/b.txt")
print(os.listdir("snaps"), os.stat("/flash/snaps/b.txt")[6])
os.remove("/sdcard/snaps/b.txt")
os.rmdir("/sdcard/snaps")
"""
    assert get_lines(run_source(script)) == ["['b.txt'] 0"]


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("import sys; sys.print_exception", "no stub for sys.print_exception"),
        ("import network", "no stub for the module network"),
        ("from machine import I2C", "no stub for machine.I2C"),
        ("import machine; machine.Pin.IRQ_RISING", "no stub for machine.Pin.IRQ_RISING"),
        ("import sensor; sensor.ioctl(1)", "no stub for sensor.ioctl"),
        ("import csi; csi.CSI().ioctl(1)", "no stub for csi.CSI.ioctl"),
        ("import csi; csi.CSI().snapshot().find_blobs([])", "no stub for image.Image.find_blobs"),
        ("from ml.postprocessing.edgeimpulse import Fomo", "--openmv"),
        ("from ml.apps import MicroSpeech", "--openmv"),
        ("from ml import apps", "--openmv"),
        ("None.width()", "AttributeError: 'NoneType'"),
    ],
)
def test_error_names_the_missing_feature(run_source, statement, expected_message):
    assert_one_line_error(run_source(statement), "main.py:1: ", expected_message)


@pytest.fixture
def checkout(empty_working_directory):
    """A directory with the layout of OpenMV's repository."""
    shadowed_source = "raise SystemError('a module that yolocam provides was imported')"
    files = {
        "lib/models/note.txt": "in ROM",
        "scripts/libraries/gain.py": "from time import ticks_ms\nGAIN = 3",
        "scripts/libraries/ml/ml-core/ml/apps.py": "NAME = 'an app'",
        "scripts/libraries/ml/ml-core/ml/utils.py": shadowed_source,
        "scripts/libraries/ml/ml-ultralytics/ml/postprocessing/ultralytics.py": shadowed_source,
        "scripts/libraries/ml/ml-other/ml/postprocessing/other.py": (
            "from ml.utils import *\nfrom micropython import const\n"
            "class Other:\n    _ZERO = const(0)\n    def get_half(self): return sigmoid(_ZERO)\n"
        ),
    }
    for name, content in files.items():
        Path("openmv", name).parent.mkdir(parents=True, exist_ok=True)
        Path("openmv", name).write_text(content)
    yield Path("openmv")
    for name in ("gain", "ml.apps", "ml.postprocessing.other"):
        sys.modules.pop(name, None)
    vars(sys.modules["ml"]).pop("apps", None)


def test_checkout_supplies_only_the_modules_that_yolocam_lacks(run_source, checkout):
    assert get_lines(run_source(CHECKOUT_SCRIPT, "--openmv", checkout)) == ["3 an app 0.5 in ROM"]


def test_no_files_are_added_to_the_checkout(run_source, checkout):
    original_paths = sorted(checkout.rglob("*"))
    assert run_source(CHECKOUT_SCRIPT, "--openmv", checkout).exit_status == 0
    assert sorted(checkout.rglob("*")) == original_paths


def test_module_missing_from_the_checkout_is_reported(run_source, checkout):
    result = run_source("import ml.postprocessing.missing", "--openmv", checkout)
    assert_one_line_error(result, "ml.postprocessing.missing")


def test_directory_that_is_not_a_checkout_is_rejected(run_source, checkout):
    assert_one_line_error(run_source("", "--openmv", "openmv/lib"), "openmv/lib: not a checkout")
