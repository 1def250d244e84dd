"""A model file with its labels, and the post-processor that decodes its outputs."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from image import GRAYSCALE, Image

import ml
from ml.postprocessing.yolov8 import YoloV8
from ml.typedefs import PostProcessor
from yolocam.errors import CommandError
from yolocam.model.metadata import get_class_names, read_metadata
from yolocam.model.output_layout import get_suggested_postprocessor, read_output_layout
from yolocam.model.postprocessors import (
    POSTPROCESSOR_NAMES_BY_TASK,
    POSTPROCESSORS,
    PostProcessorArguments,
    get_postprocessor_class,
)
from yolocam.model.task_inference import infer_postprocessor

_BLANK_IMAGE_SIZE = 64
_BLANK_GRAY_LEVEL = 114  # The letterbox padding that YOLO models are trained with.


class ModelFile:
    """A loaded model. `labels` are those of its `.txt` file, else of its metadata, else None."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = ml.Model(str(path))
        self.metadata = read_metadata(path)
        self.metadata_labels = get_class_names(self.metadata)
        self.has_labels_file = bool(self.model.labels)
        self.model.labels = self.labels = self.model.labels or self.metadata_labels or None

    def get_class_name(self, class_id: int) -> str:
        return self.labels[class_id] if self.labels else str(class_id)

    def parse_class_id(self, name_or_id: str) -> int:
        """Return the ID of a label, or of a decimal number that is not a label."""
        if self.labels and name_or_id in self.labels:
            return self.labels.index(name_or_id)
        if not name_or_id.isdecimal():
            raise CommandError(
                f"{self.path}: expected a class name or ID, got {name_or_id!r}; "
                "`yolocam inspect` lists the classes"
            )
        return int(name_or_id)


class Detector:
    """Selects the post-processor for a model file, and runs the model on images.

    The task is `task`, else pose if `kpt_shape` is given, else the one in the metadata, else
    inferred from the outputs. `format_keywords` are the post-processor's `layout`, `units`,
    `box_output` and `output_order`, and `fit` is that of `ml.Normalization`.
    Raises CommandError if the model's outputs cannot be decoded.

    Attributes:
        postprocessor_name: A key of `POSTPROCESSORS`.
        postprocessor_keywords: The keyword arguments that the class needs for this model.
        task_source: What determined the task, as a phrase for messages.
        layout: How the post-processor interprets the outputs.
    """

    def __init__(
        self,
        model_file: ModelFile,
        *,
        task: str | None = None,
        kpt_shape: Sequence[int] | None = None,
        format_keywords: Mapping[str, Any] | None = None,
        fit: str = "stretch",
    ) -> None:
        self.model_file = model_file
        self.normalization = ml.Normalization(fit=fit)
        self.postprocessor_keywords = dict(format_keywords or {})
        try:
            self.postprocessor_name, self.task_source = self._select_postprocessor(
                task or ("pose" if kpt_shape else None)
            )
            if self.task == "pose":
                self._add_pose_keywords(kpt_shape)
            self.layout = read_output_layout(self.create_postprocessor(), self._blank_frame[0])
        except ValueError as error:
            hint = " (--task selects the class)" if get_suggested_postprocessor(error) else ""
            raise CommandError(f"{model_file.path}: {error}{hint}") from None

    @property
    def task(self) -> str:
        return POSTPROCESSORS[self.postprocessor_name].task

    def create_postprocessor(self, **options: Any) -> YoloV8:
        """Return a new post-processor with `options`, such as `threshold`.

        It decodes a blank frame, so that invalid options raise ValueError here, not in each frame.
        """
        postprocessor_class = get_postprocessor_class(self.postprocessor_name)
        postprocessor = postprocessor_class(**self.postprocessor_keywords, **options)
        postprocessor(*self._blank_frame)
        return postprocessor

    def predict(self, image: Image, postprocessor: PostProcessor) -> Any:
        return self.model_file.model.predict([self.normalization(image)], callback=postprocessor)

    def _select_postprocessor(self, requested_task: str | None) -> tuple[str, str]:
        """Return the class name and the task's source. Inference also adds the task's keywords."""
        task = requested_task or self.model_file.metadata.get("task")
        if not task:
            name, keywords = infer_postprocessor(self._blank_frame, self.postprocessor_keywords)
            self.postprocessor_keywords |= keywords
            return name, "its output"
        if task not in POSTPROCESSOR_NAMES_BY_TASK:
            raise ValueError(
                f"a {task} model has no boxes to decode: export a model whose task is one of "
                f"{', '.join(POSTPROCESSOR_NAMES_BY_TASK)}"
            )
        source = "the command line" if requested_task else "its metadata"
        return POSTPROCESSOR_NAMES_BY_TASK[task], source

    def _add_pose_keywords(self, kpt_shape: Sequence[int] | None) -> None:
        if kpt_shape := kpt_shape or self.model_file.metadata.get("kpt_shape"):
            self.postprocessor_keywords["kpt_shape"] = tuple(kpt_shape)
        if labels := self.model_file.labels:
            self.postprocessor_keywords.setdefault("num_classes", len(labels))

    @functools.cached_property
    def _blank_frame(self) -> PostProcessorArguments:
        """The post-processor's arguments for a uniform gray image. Inference runs only once."""
        size = _BLANK_IMAGE_SIZE
        image = Image(size, size, GRAYSCALE, buffer=bytearray([_BLANK_GRAY_LEVEL]) * size**2)
        frame: PostProcessorArguments = self.predict(
            image, lambda model, inputs, outputs: (model, inputs, [o.copy() for o in outputs])
        )
        return frame
