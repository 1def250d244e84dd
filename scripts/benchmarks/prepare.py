"""Compare models before and after `yolocam prepare`: Vela's AE3 estimates, and a board's time."""

from scripts.support import board, recordings
from scripts.support.device_scripts import DeviceScripts
from scripts.support.prepared_models import (
    PREPARED_SIZES,
    format_prepared_label,
    prepare_model_file,
)
from yolocam.prepare.vela import compile_for_ae3

FRAME_SIZE = (320, 240)


def measure_on_board(model_file: bytes, frame_pixels: bytes, device: DeviceScripts) -> str:
    """Return the table cells for the time of a `predict` and the size of the arena."""
    files = {"frame.bin": frame_pixels, "model.tflite": model_file}
    report = device.call_function("measure_predict.main", *FRAME_SIZE, files=files)[-1]
    if report is None:
        return "does not load"
    microseconds, arena_bytes = report
    time = microseconds * device.target.time_units_per_us / 1000
    return f"{time:10,.0f}{arena_bytes / 1024:12,.0f}"


def print_model_rows(name: str, frame_pixels: bytes, device: DeviceScripts) -> None:
    """Print a row for the export, and one for each size that it is prepared at."""
    model_files = {name: recordings.get_model_path(name).read_bytes()}
    for size in PREPARED_SIZES[name]:
        model_files[f"  {format_prepared_label(size)}"] = prepare_model_file(name, size)
    estimates = {label: compile_for_ae3(content) for label, content in model_files.items()}
    baseline = estimates[name]
    for label, estimate in estimates.items():
        print(
            f"{label:24}{estimate.milliseconds:8.1f}"
            f"{baseline.milliseconds / estimate.milliseconds:11.2f}x"
            f"{estimate.sram_bytes / 1024:12,.0f}{estimate.sram_bytes / baseline.sram_bytes:8.0%}"
            f"{measure_on_board(model_files[label], frame_pixels, device):>22}",
            flush=True,
        )


def main() -> None:
    target = board.parse_target(__doc__)
    recordings.require_shared_directory()
    frame = recordings.load_camera_frame(recordings.TEST_DATA / "astronaut.jpg", FRAME_SIZE, hint=0)
    device, time_unit = DeviceScripts(target), "M instr." if target.firmware else "ms"
    print(f"{'':24}{'AE3, by Vela':^40}{'this board':^22}")
    print(f"{'':30}ms  frame rate   SRAM, KiB   share{time_unit:>10}  arena, KiB")
    with board.exit_on_error():
        for name in PREPARED_SIZES:
            print_model_rows(name, bytes(frame.bytearray()), device)


if __name__ == "__main__":
    main()
