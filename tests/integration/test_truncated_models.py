"""The check for truncated files, on the layouts that real converters write."""

import pytest
import uml

import ml

ST_EDGE_AI_BINARY = b"NBIN" + bytes(60)


@pytest.fixture(autouse=True)
def engine_paths(monkeypatch):
    """Replace the engine, which also rejects damaged files, and record the paths that reach it."""
    paths = []

    def record_path(model, path, postprocess):
        paths.append(path)
        raise NotImplementedError

    monkeypatch.setattr(uml.Model, "__init__", record_path)
    return paths


@pytest.mark.parametrize(
    "name",
    ["yolov8n_192", "coco_v8n_192_i8", "format1/yolov8n_192", "more/swift_person_192_i8"],
    ids=["tensorflow", "appended zip", "prepared", "tinynn"],
)
def test_truncated_model_does_not_reach_the_engine(shared_directory, tmp_path, name):
    data = (shared_directory / "models" / f"{name}.tflite").read_bytes()
    path = tmp_path / "model.tflite"
    for length in (0, 4096, len(data) // 2, len(data) - 20_000, len(data) - 2000):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match="model.tflite: truncated"):
            ml.Model(path)


def test_complete_files_reach_the_engine(shared_directory, tmp_path, engine_paths):
    (tmp_path / "network.bin").write_bytes(ST_EDGE_AI_BINARY)
    paths = [tmp_path / "network.bin", *(shared_directory / "models").rglob("*.tflite")]
    for path in paths:
        with pytest.raises(NotImplementedError):
            ml.Model(path)
    assert engine_paths == list(map(str, paths))
