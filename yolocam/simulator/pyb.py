"""A stub of the STM32 cameras' `pyb`: `Servo`, and its names for `machine` and `time` members."""

import utime

from yolocam.simulator.machine import LED, PWM, UART, Pin

__all__ = ["LED", "UART", "Pin", "Servo", "delay", "elapsed_millis", "micros", "millis", "udelay"]

millis, micros, delay, udelay = utime.ticks_ms, utime.ticks_us, utime.sleep_ms, utime.sleep_us

_SERVO_FREQUENCY_HZ = 50
# The firmware's default calibration. It stores pulse widths in timer ticks.
_TICK_US = 10
_MIN_TICKS, _CENTER_TICKS, _MAX_TICKS = 64, 150, 242
_TICKS_PER_90_DEGREES = 97


def elapsed_millis(start: int, /) -> int:
    return utime.ticks_diff(millis(), start)


class Servo:
    """Prints its pulse width as `machine.PWM` does, and reaches each target immediately."""

    def __init__(self, servo_id: int, /) -> None:
        self._pwm = PWM(f"Servo({servo_id})")
        self._pulse_ticks = _CENTER_TICKS

    def pulse_width(self, width_us: int | None = None, /) -> int:
        if width_us is not None:
            self._pulse_ticks = min(max(width_us // _TICK_US, _MIN_TICKS), _MAX_TICKS)
            self._pwm.init(_SERVO_FREQUENCY_HZ, duty_ns=self._pulse_ticks * _TICK_US * 1000)
        return self._pulse_ticks * _TICK_US

    def angle(self, degrees: float | None = None, duration_ms: int = 0, /) -> int:
        if degrees is not None:
            self.pulse_width((_CENTER_TICKS + int(_TICKS_PER_90_DEGREES * degrees / 90)) * _TICK_US)
        return int((self._pulse_ticks - _CENTER_TICKS) * 90 / _TICKS_PER_90_DEGREES)
