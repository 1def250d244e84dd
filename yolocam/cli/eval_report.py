"""The output of `yolocam eval`: metrics as text tables, and curves as a plot."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from yolocam import outputs
from yolocam.cli.arguments.eval import DEFAULT_THRESHOLD
from yolocam.datasets.samples import Dataset
from yolocam.errors import CommandError
from yolocam.evaluation.curves import Curve
from yolocam.evaluation.evaluator import Metrics
from yolocam.paths import get_file_identity


class _Column(NamedTuple):
    heading: str
    key: str
    format_spec: str

    def format_cell(self, row: Metrics) -> str:
        return "-" if row[self.key] is None else format(row[self.key], self.format_spec)


_ACCURACY_COLUMNS = (
    _Column("objects", "objects", "d"),
    _Column("mAP", "mAP", ".3f"),
    _Column("mAP50", "mAP50", ".3f"),
)
_THRESHOLD_COLUMNS = (
    _Column("precision", "precision", ".3f"),
    _Column("recall", "recall", ".3f"),
    _Column("F1", "f1", ".3f"),
    _Column("threshold", "threshold", "g"),
)
_MAX_PLOTTED_CLASSES = 8


def _print_table(title: str, metrics: Metrics, columns: Sequence[_Column]) -> None:
    lines = [[title, *(column.heading for column in columns)]]
    for row in (*metrics["classes"], metrics | {"name": "all"}):
        lines.append([row["name"], *(column.format_cell(row) for column in columns)])
    name_width, *cell_widths = (max(map(len, cells)) for cells in zip(*lines))
    for name, *cells in lines:
        print(name.ljust(name_width), *map(str.rjust, cells, cell_widths, strict=True), sep="  ")
    print()


def _print_thresholds(metrics: Metrics, postprocessor_name: str, vote: bool) -> None:
    global_threshold, class_thresholds = metrics["threshold"], metrics["thresholds"]
    soft_nms_arguments = "".join(
        f", {name}={value}" for name, value in metrics.get("soft_nms", {}).items()
    )
    print("\nThe best single threshold:")
    print(f"    {postprocessor_name}(threshold={global_threshold}{soft_nms_arguments})")
    if set(class_thresholds) - {global_threshold}:
        print("With per-class thresholds where they significantly improve F1:")
        call = f"{postprocessor_name}(threshold={tuple(class_thresholds)})"
        print(textwrap.fill(call, 100, initial_indent="    ", subsequent_indent="        "))
    elif len(metrics["classes"]) > 1 and not soft_nms_arguments:
        print("No per-class threshold significantly improves F1.")
    if vote:
        print("Fewer boxes vote at a higher threshold: for its exact F1, pass it as --threshold.")


def print_metrics(
    metrics: Metrics, measure_keys: list[str], postprocessor_name: str, vote: bool
) -> None:
    """Print the box table, a table for each of `measure_keys`, and the recommended thresholds."""
    _print_table("class", metrics, _ACCURACY_COLUMNS + _THRESHOLD_COLUMNS)
    for key in measure_keys:
        _print_table(key.replace("_", " "), metrics[key], _ACCURACY_COLUMNS)
    print(f"{metrics['pictures']} picture(s) from {metrics['dataset']}")
    print("mAP is over IoU 0.5 to 0.95. Precision, recall and F1 are of boxes, at IoU 0.5.")
    if (given := metrics["given"])["threshold"] != DEFAULT_THRESHOLD:
        print(
            f"At --threshold as given: precision {given['precision']:.3f}, "
            f"recall {given['recall']:.3f}, F1 {given['f1']:.3f}. "
            "A higher threshold lowers mAP, which includes low-score detections."
        )
    if metrics["threshold"] is not None:
        _print_thresholds(metrics, postprocessor_name, vote)


def prepare_plot(path: Path, model_path: Path, dataset: Dataset) -> None:
    """Validate the plot's output `path` and create its directory, or raise CommandError.

    If `path` is a previous run's plot inside the dataset, it is removed from `dataset.samples`.
    """
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CommandError(f"{path}: expected the extension .png, .svg or .pdf for --plot")
    if outputs.is_unchanged_output(path):
        plot_identity = get_file_identity(path)
        dataset.samples = [
            sample
            for sample in dataset
            if sample.objects or get_file_identity(sample.path) != plot_identity
        ]
    outputs.check_paths([path], [model_path, *(sample.path for sample in dataset)])
    path.parent.mkdir(parents=True, exist_ok=True)


def write_plot(curves: dict[int | None, Curve], class_names: Mapping[int, str], path: Path) -> None:
    """Write the precision-recall and F1 curves, overall and for the most frequent classes."""
    from matplotlib.figure import Figure  # Imported here because it is slow and rarely needed.

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    precision_axes, f1_axes = figure.subplots(1, 2)
    class_ids = sorted(
        (class_id for class_id in curves if class_id is not None),
        key=lambda class_id: -curves[class_id].object_count,
    )
    for class_id in (None, *class_ids[:_MAX_PLOTTED_CLASSES]):
        curve = curves[class_id]
        style: dict[str, Any] = {"color": "black", "linewidth": 2.5} if class_id is None else {}
        # Matplotlib parses text between unescaped dollar signs as mathtext.
        name = "all" if class_id is None else class_names[class_id].replace("$", r"\$")
        precision, recall, f1 = curve.compute_points()
        precision_axes.plot(recall, precision, **style)
        thresholds = curve.scores[curve.cutoffs - 1]
        f1_axes.plot(thresholds, f1, label=f"{name} ({curve.object_count})", **style)
    precision_axes.set(xlabel="recall", ylabel="precision at IoU 0.5", xlim=(0, 1), ylim=(0, 1.02))
    f1_axes.set(xlabel="threshold", ylabel="F1", xlim=(0, 1), ylim=(0, 1.02))
    figure.legend(loc="outside right upper", title="class (objects)")
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower())
    outputs.write_files({path: buffer.getvalue()}, inputs=[])
