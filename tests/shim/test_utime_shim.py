"""The desktop `utime`."""

import pytest
import utime

TICKS_PERIOD = 2**30


@pytest.fixture(autouse=True)
def fake_timer(monkeypatch):
    """Replace the time source with one that starts at 0, and advances only during a sleep."""
    now_ns = 0

    def sleep(seconds):
        nonlocal now_ns
        now_ns += round(seconds * 1e6) * 1000

    monkeypatch.setattr(utime, "timer", utime.Timer(now_ns=lambda: now_ns, sleep=sleep))


def test_ticks_wrap_around():
    utime.sleep_ms(TICKS_PERIOD - 5)
    start = utime.ticks_ms()
    utime.sleep_ms(12)
    assert utime.ticks_ms() == utime.ticks_add(start, 12) == 7


def test_ticks_diff_is_signed_across_a_wraparound():
    assert utime.ticks_diff(7, TICKS_PERIOD - 5) == 12
    assert utime.ticks_diff(TICKS_PERIOD - 5, 7) == -12


def test_ticks_add_rejects_half_a_period():
    with pytest.raises(OverflowError):
        utime.ticks_add(0, -TICKS_PERIOD // 2)


def test_clock_fps_is_the_mean_of_all_frames():
    clock, rates = utime.clock(), []
    for duration_ms in (0, 100, 50):
        clock.tick()
        utime.sleep_ms(duration_ms)
        rates.append(clock.fps())
    assert rates == [float("inf"), 20, 20]
