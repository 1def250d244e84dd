"""Measure what plain detection loads, the RAM that it keeps, and the cost of its first frame.

Each figure comes from a board that was just reset. Each model runs with the bundle on the drive,
and with the firmware's frozen `ml`, which is either stock or yolocam.
"""

from typing import NamedTuple

from scripts.support import board, bundle, recordings
from scripts.support.device_scripts import (
    DEFAULT_THRESHOLD,
    DeviceScripts,
    create_decode_case,
    serialize_cases,
)


class ModelCase(NamedTuple):
    label: str
    model_name: str
    stock_can_decode: bool


MODEL_CASES = (
    ModelCase("1 class, float", "yolov8n_192", stock_can_decode=True),
    ModelCase("1 class, prepared", "format1/yolov8n_192", stock_can_decode=False),
    ModelCase("80 classes, int8", "coco_v8n_192_i8", stock_can_decode=True),
)
IMAGE_PATH = recordings.SHARED / "images/coco_val_mini79/000000109313.jpg"  # One person.
FRAME_SIZE = (320, 240)
COLUMNS = ("detections", "modules", ".mpy", "import RAM", "RAM", "imports", "decoding", "total")


def measure_model(case: ModelCase, package: str, device: DeviceScripts) -> dict[str, int]:
    """Print the row of one model with `package`: "drive", "frozen" or "stock".

    Returns the `.mpy` bytes of each module that was loaded from the drive.
    """
    use_frozen = package != "drive"
    row_label = f"{case.label:20}{package:8}"
    frame = recordings.load_camera_frame(IMAGE_PATH, FRAME_SIZE)
    model_path = recordings.get_model_path(case.model_name)
    files = {"model.tflite": model_path.read_bytes(), "frame.bin": bytes(frame.bytearray())}
    if (labels_path := model_path.with_suffix(".txt")).is_file():
        files["model.txt"] = labels_path.read_bytes()
    footprint = device.call_function(
        "measure_startup.measure_footprint", use_frozen, *FRAME_SIZE, DEFAULT_THRESHOLD, files=files
    )[-1]
    if footprint is None:
        print(f"{row_label} the model does not fit the heap", flush=True)
        return {}

    recording = recordings.record_outputs(recordings.load_model(case.model_name), frame)
    (times,) = device.call_function(
        "measure_startup.measure_first_frame",
        use_frozen,
        files=serialize_cases([create_decode_case(recording)]),
    )
    import_time = times["import_us"] * device.target.time_units_per_us
    decode_time = times["decode_us"] * device.target.time_units_per_us
    mpy_sizes = {} if use_frozen else bundle.compute_mpy_sizes(footprint["modules"])
    values = (
        footprint["detection_count"],
        len(footprint["modules"]),
        sum(mpy_sizes.values()) or None,
        footprint["import_bytes"],
        footprint["total_bytes"],
        import_time,
        decode_time,
        import_time + decode_time,
    )
    cells = (f"{'-':>10}" if value is None else f"{value:10,.0f}" for value in values)
    print(row_label, *cells, flush=True)
    return mpy_sizes


def print_module_table(mpy_sizes_by_case: dict[str, dict[str, int]]) -> None:
    print(f"\n{'Bytes of each loaded module':44}", *(f"{label:>18}" for label in mpy_sizes_by_case))
    for name in sorted({name for sizes in mpy_sizes_by_case.values() for name in sizes}):
        cells = (
            f"{sizes[name]:,}" if name in sizes else "-" for sizes in mpy_sizes_by_case.values()
        )
        print(f"{name:44}", *(f"{cell:>18}" for cell in cells))


def main() -> None:
    target = board.parse_target(__doc__)
    recordings.require_shared_directory()
    device = DeviceScripts(target)
    print(f"Times are {target.time_unit}, and sizes are bytes")
    print("modules, .mpy: what `import ml`, `ml.Model(...)` and one `predict` load.")
    print("import RAM: the live heap after the imports. RAM: after `predict`, less the arena.")
    print(
        "imports: `ml` and `YoloV8`. decoding: construction and the first call, with its imports."
    )
    print(f"\n{'':28}", *(f"{column:>10}" for column in COLUMNS))
    mpy_sizes_by_case = {}
    with board.exit_on_error():
        (is_yolocam_frozen,) = device.call_function("measure_startup.report_frozen_package")
        for case in MODEL_CASES:
            mpy_sizes_by_case[case.label] = measure_model(case, "drive", device)
            if is_yolocam_frozen:
                measure_model(case, "frozen", device)
            elif case.stock_can_decode:
                measure_model(case, "stock", device)
    print_module_table(mpy_sizes_by_case)


if __name__ == "__main__":
    main()
