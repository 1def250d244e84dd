"""The modules that the manifests in boards/ freeze."""

import contextlib
import re
from pathlib import Path
from types import SimpleNamespace

import grimp
import pytest

from scripts.support import bundle

BOARD_NAMES = sorted(path.parent.name for path in bundle.ROOT.glob("boards/*/manifest.py"))
# The modules that a script imports to use each optional part.
ENTRY_MODULES_BY_OPTION = {
    "heads": {
        "pose": ["ml.postprocessing.yolov8_pose"],
        "seg": ["ml.postprocessing.yolov8_seg"],
        "obb": ["ml.postprocessing.yolov8_obb"],
        "yolov5": ["ml.postprocessing.yolov5"],
    },
    "features": {
        "tracking": ["ml.tracking", "ml.counting", "ml.following"],
        "tiling": ["ml.tiling"],
    },
}
# (importer, imported) pairs that are executed only if the imported module's part is in use.
CONDITIONAL_IMPORTS = (
    ("ml.postprocessing.ultralytics", "ml.postprocessing.yolov5"),
    ("ml.tiling.merger", "ml.kernels.oriented"),
)


class ManifestRecorder:
    """Implements the firmware build's manifest functions, and records their arguments.

    A path that starts with "$(" is in OpenMV's repository, and is not read.
    """

    def __init__(self):
        self.frozen_paths = []
        self.openmv_manifests = []
        self.overridden_packages = []

    def include(self, path, **options):
        if path.startswith("$("):
            self.openmv_manifests.append(path)
            return
        manifest_path = Path(path).resolve()
        namespace = {
            "include": self.include,
            "module": self.module,
            "add_library": self.add_library,
            "metadata": dict,
            "options": SimpleNamespace(**dict.fromkeys(ENTRY_MODULES_BY_OPTION) | options),
        }
        with contextlib.chdir(manifest_path.parent):
            exec(manifest_path.read_text("utf-8"), namespace)

    def module(self, path, base_path, opt=None):
        assert base_path.startswith("$(") or Path(base_path, path).is_file()
        self.frozen_paths.append(path)

    def add_library(self, name, path, prepend):
        assert prepend
        assert not self.openmv_manifests, "overrides must be added before OpenMV's manifest"
        for package_directory in sorted(Path(path).iterdir()):
            self.overridden_packages.append(package_directory.name)
            self.include(str(package_directory / "manifest.py"))


def run_manifest(board_name="OPENMV4", **options):
    recorder = ManifestRecorder()
    recorder.include(str(bundle.ROOT / "boards" / board_name / "manifest.py"), **options)
    return recorder


def find_excluded_modules(**options):
    excluded_paths = set(bundle.find_sources()) - set(run_manifest(**options).frozen_paths)
    return set(map(bundle.get_module_name, excluded_paths))


@pytest.fixture(scope="module")
def import_graph():
    """The run-time imports of `ml`, with `import_module` calls and without CONDITIONAL_IMPORTS."""
    graph = grimp.build_graph("ml", exclude_type_checking_imports=True, cache_dir=None)
    graph.remove_module("ml.typedefs")
    for name, path in bundle.find_sources().items():
        for imported in re.findall(r'import_module\("([\w.]+)"\)', path.read_text("utf-8")):
            graph.add_import(importer=bundle.get_module_name(name), imported=imported)
    for importer, imported in CONDITIONAL_IMPORTS:
        graph.remove_import(importer=importer, imported=imported)
    return graph


def find_required_modules(graph, modules):
    """Return `modules` and all that they import, directly or indirectly."""
    return set(modules).union(*map(graph.find_upstream_modules, modules))


def find_exclusive_modules(graph, entry_modules):
    """Return the modules that only `entry_modules` need."""
    required_modules = find_required_modules(graph, entry_modules)
    return required_modules - find_required_modules(graph, graph.modules - required_modules)


def test_all_ten_boards_have_a_manifest():
    assert len(BOARD_NAMES) == 10


@pytest.mark.parametrize("board_name", BOARD_NAMES)
def test_each_device_file_is_frozen_exactly_once(board_name):
    frozen_paths = run_manifest(board_name).frozen_paths
    assert sorted(frozen_paths) == sorted([*bundle.find_sources(), "ml/apps.py"])


@pytest.mark.parametrize("board_name", BOARD_NAMES)
def test_openmv_manifest_is_included_with_overrides(board_name):
    recorder = run_manifest(board_name)
    assert recorder.openmv_manifests == [f"$(OMV_LIB_DIR)/../../boards/{board_name}/manifest.py"]
    assert recorder.overridden_packages == ["ml-core", "ml-ultralytics"]


@pytest.mark.parametrize(
    ("option_name", "part"),
    [(name, part) for name, parts in ENTRY_MODULES_BY_OPTION.items() for part in parts],
)
def test_omitted_part_excludes_exactly_the_modules_only_it_needs(import_graph, option_name, part):
    entry_modules_by_part = ENTRY_MODULES_BY_OPTION[option_name]
    other_parts = [name for name in entry_modules_by_part if name != part]
    expected = find_exclusive_modules(import_graph, entry_modules_by_part[part])
    assert expected >= set(entry_modules_by_part[part])
    assert find_excluded_modules(**{option_name: other_parts}) == expected


def test_empty_options_exclude_exactly_the_modules_only_optional_parts_need(import_graph):
    entry_modules = [
        module
        for parts in ENTRY_MODULES_BY_OPTION.values()
        for modules in parts.values()
        for module in modules
    ]
    expected = find_exclusive_modules(import_graph, entry_modules)
    assert find_excluded_modules(heads=[], features=[]) == expected


@pytest.mark.parametrize("option_name", ENTRY_MODULES_BY_OPTION)
def test_unknown_part_is_rejected(option_name):
    with pytest.raises(ValueError, match=rf"{option_name} must be a list .* got \['posture'\]"):
        run_manifest(**{option_name: ["posture"]})
