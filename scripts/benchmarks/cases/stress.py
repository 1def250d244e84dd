"""Benchmark cases with many candidates, little free heap, or many frames."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy

from scripts.benchmarks.cases.sources import load_reference_frame
from scripts.support.device_scripts import Case, create_decode_case
from scripts.support.recordings import Recording

ANCHOR_COUNT = 8400  # Of a 640 x 640 input.
CLUSTER_SIZE = 10
KB = 1024
NMS_OPTIONS: dict[str, dict[str, Any]] = {"greedy": {}, "Soft-NMS": {"nms_sigma": 0.5}}
# At this sigma the shelf keeps fewer boxes than `max_detections`, so every candidate matters.
SHELF_NMS_OPTIONS = NMS_OPTIONS | {"Soft-NMS": {"nms_sigma": 0.1}}


def _create_synthetic_frame(candidate_count: int, layout: str, score_order: str) -> Recording:
    """Return a one-class float output whose candidates lie in the cells of a square grid.

    `layout` is "disjoint" for one candidate per cell, or "clustered" for `CLUSTER_SIZE`.
    `score_order` is "tied", "ordered" (descending) or "shuffled".
    """
    rng = numpy.random.default_rng(candidate_count)
    candidates_per_cell = CLUSTER_SIZE if layout == "clustered" else 1
    grid_size = math.ceil(math.sqrt(candidate_count / candidates_per_cell))
    rows, columns = divmod(numpy.arange(candidate_count) // candidates_per_cell, grid_size)
    jitter = rng.uniform(-0.03, 0.03, (2, candidate_count))
    output = numpy.zeros((1, 5, ANCHOR_COUNT), numpy.float32)
    output[0, :2, :candidate_count] = (numpy.array([columns, rows]) + 0.5 + jitter) / grid_size
    output[0, 2:4, :candidate_count] = 0.8 / grid_size
    descending = numpy.linspace(0.9, 0.5, candidate_count)
    tied = numpy.full(candidate_count, 0.75)
    scores = {"tied": tied, "ordered": descending, "shuffled": rng.permutation(descending)}
    output[0, 4, :candidate_count] = scores[score_order]
    return Recording(
        name=f"{candidate_count} {layout}, {score_order}",
        input_shape=((1, 640, 640, 3),),
        roi=(0, 0, 640, 640),
        outputs=[output],
        output_scale=(1.0,),
        output_zero_point=(0,),
    )


def generate_scaling_cases() -> Iterator[Case]:
    """Cost as a function of the number of candidates."""
    yield create_decode_case(_create_synthetic_frame(1, "clustered", "shuffled"))
    for count, layout, score_order in itertools.product(
        (10, 100, 1000, ANCHOR_COUNT), ("clustered", "disjoint"), ("shuffled", "tied", "ordered")
    ):
        frame = _create_synthetic_frame(count, layout, score_order)
        yield create_decode_case(frame, run_stock=count <= 100, reset_board=count > 1000)
    for count in (300, 1000, 3000):
        frame = _create_synthetic_frame(count, "disjoint", "shuffled")
        yield create_decode_case(
            frame, f"{frame.name}, all kept", options={"max_detections": count}, run_stock=False
        )


def generate_memory_cases() -> Iterator[Case]:
    """A restricted heap, which must not change the result, and a long run."""
    shelf = load_reference_frame("shelf_640_i8_crowd")
    # The package itself is allowed 48 KB of the 256 KB.
    yield create_decode_case(shelf, "shelf in 256 KB", free_heap_bytes=208 * KB, run_stock=False)
    every_anchor = _create_synthetic_frame(ANCHOR_COUNT, "disjoint", "shuffled")
    for label, options in NMS_OPTIONS.items():
        yield create_decode_case(
            every_anchor,
            f"every anchor, 100 KB free, {label}",
            options=options | {"max_detections": 20},
            free_heap_bytes=100 * KB,
            run_stock=False,
        )
    few = load_reference_frame("person_192_f32_few")
    yield create_decode_case(few, "10,000 frames", leak_check_frames=10_000, run_stock=False)
    for free_kb, (label, options) in itertools.product((100, 150), SHELF_NMS_OPTIONS.items()):
        yield create_decode_case(
            shelf,
            f"shelf, {free_kb} KB free, {label}",
            options=options,
            free_heap_bytes=free_kb * KB,
            run_stock=False,
            reset_board=True,
        )
