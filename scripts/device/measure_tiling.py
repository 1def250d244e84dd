"""The board's side of the tiling table of `benchmarks/tracking.py`."""

import json

from micropython import const

from ml.tiling import Tiler
from scripts.device import fixtures, timing
from scripts.device.measure_decoding import Implementation, create_decode_call

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.typedefs import Result

_REPEATS = const(3)


class _DecodedModel:
    """A model stub for `Tiler`: `predict` returns the next of `results`, without any inference."""

    def __init__(self, results: "Sequence[Result]", postprocess: object) -> None:
        self._results, self.postprocess = fixtures.cycle(results), postprocess

    def predict(self, inputs: object) -> "Result":
        result: Result = next(self._results)
        return result


def main(width: int, height: int) -> None:
    """Print (box count, decoding microseconds, `Tiler` microseconds, `Tiler` allocated bytes).

    The cases are the views of a `width` x `height` frame, in the order that `Tiler` requests them.
    """
    cases, yolocam = list(fixtures.read_cases()), Implementation()
    decoding_us, results = 0, []
    for case in cases:
        microseconds, _, result = timing.measure(create_decode_call(case, yolocam), _REPEATS)
        decoding_us += microseconds
        results.append(result)
    postprocessor_class = yolocam.get_postprocessor_class(cases[0]["postprocessor"])
    model: Any = _DecodedModel(results, postprocessor_class(**cases[0]["options"]))
    tiler, inputs = Tiler(model), [fixtures.create_blank_frame((0, 0, width, height))]
    tiling_us, allocated_bytes, _ = timing.measure(lambda: tiler.predict(inputs), _REPEATS)
    box_count = sum(len(detections) for result in results for detections in result)
    print(json.dumps((box_count, decoding_us, tiling_us, allocated_bytes)))
