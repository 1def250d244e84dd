"""A stub of `machine`: `UART` and `PWM` print their output; `Pin` and `LED` store a value."""

import operator

_MAX_DUTY_U16 = 65535


class UART:
    def __init__(self, bus: int, *arguments: object, **options: object) -> None:
        self._bus = bus

    def write(self, data: str | bytes) -> int:
        payload = data.encode() if isinstance(data, str) else bytes(data)
        print(f"UART {self._bus}: {payload!r}")
        return len(payload)

    def any(self) -> int:
        return 0

    def read(self, count: int = -1) -> None:
        """Return None, since the stub never receives data."""

    readline = read


class Pin:
    IN, OUT, OPEN_DRAIN, PULL_UP, PULL_DOWN = range(5)

    def __init__(self, name: object, *arguments: object, value: int = 0, **options: object) -> None:
        self._name, self._value = name, value

    def __str__(self) -> str:
        return str(self._name)

    def value(self, value: int | None = None) -> int:
        self._value = self._value if value is None else int(bool(value))
        return self._value

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(not self._value)

    __call__, high, low = value, on, off


LED = Pin


class PWM:
    """Prints its frequency and pulse width whenever they are set."""

    def __init__(self, pin: Pin | str, *arguments: int, **options: int) -> None:
        self._pin, self._frequency_hz = pin, 0
        # The duty is stored in the unit that it was set in, and a frequency change preserves it.
        self._duty, self._is_duty_in_ns = 0, False
        self.init(*arguments, **options)

    def init(
        self, freq: int | None = None, *, duty_u16: int | None = None, duty_ns: int | None = None,
        invert: int = False,
    ) -> None:  # fmt: skip
        if freq is not None:
            if operator.index(freq) <= 0:
                raise ValueError("freq too small")
            self._frequency_hz = freq
        for duty, is_in_ns in ((duty_u16, False), (duty_ns, True)):
            if duty is not None:
                self._duty, self._is_duty_in_ns = operator.index(duty), is_in_ns
        if self._frequency_hz:
            print(f"PWM {self._pin}: {self._frequency_hz} Hz, {self.duty_ns()} ns")

    def deinit(self) -> None:
        self._frequency_hz = 0
        print(f"PWM {self._pin}: off")

    def _convert_duty(self, *, to_ns: bool) -> int:
        if not self._frequency_hz:
            return 0
        ns_per_step = 1e9 / self._frequency_hz / _MAX_DUTY_U16
        source_unit_ns = 1 if self._is_duty_in_ns else ns_per_step
        target_unit_ns = 1 if to_ns else ns_per_step
        return round(self._duty * source_unit_ns / target_unit_ns)

    def freq(self, frequency_hz: int | None = None, /) -> int:
        if frequency_hz is not None:
            self.init(frequency_hz)
        return self._frequency_hz

    def duty_u16(self, duty: int | None = None, /) -> int:
        if duty is not None:
            self.init(duty_u16=duty)
        return self._convert_duty(to_ns=False)

    def duty_ns(self, duty: int | None = None, /) -> int:
        if duty is not None:
            self.init(duty_ns=duty)
        return self._convert_duty(to_ns=True)
