"""Import behaviour, and the import rules that the contracts in pyproject.toml cannot express."""

import ast
import graphlib

import grimp
import pytest

from fresh_interpreter import list_loaded_modules, run_python
from scripts.support import bundle

CAMERA_MODULES = {
    "array",
    "collections",
    "errno",
    "heapq",
    "image",
    "math",
    "micropython",
    "ml",
    "omv",
    "struct",
    "sys",
    "ulab",
    "uml",
    "utime",
}
DEVICE_API_PACKAGES = {"image", "ml", "ulab", "uml"}


def parse_file(path):
    return ast.parse(path.read_text("utf-8"))


def iterate_imports(tree):
    """Yield (bound name, imported dotted name) for each import in `tree`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield alias.asname or get_root_name(alias.name), prefix + alias.name


def get_root_name(dotted_name):
    return dotted_name.partition(".")[0]


def find_device_api_names(tree):
    """Return the dotted names that `tree` imports from DEVICE_API_PACKAGES or accesses on those."""
    imports = [
        (bound_name, imported_name)
        for bound_name, imported_name in iterate_imports(tree)
        if get_root_name(imported_name) in DEVICE_API_PACKAGES
    ]
    bound_names = {bound_name for bound_name, _ in imports}
    attributes = (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return {imported_name for _, imported_name in imports} | {
        attribute
        for attribute in attributes
        if get_root_name(attribute) in bound_names and attribute.replace(".", "").isidentifier()
    }


def is_private(dotted_name):
    return any(part.startswith("_") and not part.endswith("__") for part in dotted_name.split("."))


def test_device_code_imports_only_modules_that_a_camera_has():
    graph = grimp.build_graph(
        "ml", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    device_modules = set(map(bundle.get_module_name, bundle.find_sources()))
    unavailable_imports = [
        (module, imported)
        for module in sorted(device_modules)
        for imported in graph.find_modules_directly_imported_by(module)
        if imported not in CAMERA_MODULES | device_modules
    ]
    assert unavailable_imports == []


def test_single_file_shim_modules_import_neither_ml_nor_yolocam():
    # import-linter analyses only packages.
    imported_packages = {
        get_root_name(imported_name)
        for path in bundle.ROOT.glob("host_shim/*.py")
        for _, imported_name in iterate_imports(parse_file(path))
    }
    assert imported_packages.isdisjoint({"ml", "yolocam"})


@pytest.mark.parametrize("package", ["ml", "yolocam"])
def test_no_import_cycle_passes_through_a_package_init(package):
    # The `acyclic_siblings` contract ignores imports between a package and its own descendants.
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    sorted_modules = graphlib.TopologicalSorter(imports).static_order()  # Raises CycleError.
    assert set(sorted_modules) == graph.modules


def test_yolocam_uses_no_private_name_of_the_device_api():
    private_names = [
        (path, name)
        for path in bundle.ROOT.glob("yolocam/**/*.py")
        for name in find_device_api_names(parse_file(path))
        if is_private(name)
    ]
    assert private_names == []


def test_importing_yolov8_does_not_load_litert():
    modules = list_loaded_modules("from ml.postprocessing.ultralytics import YoloV8")
    assert "ml.postprocessing.yolov8" in modules
    assert "ai_edge_litert" not in modules


def test_importing_the_command_line_loads_no_slow_dependency():
    modules = list_loaded_modules("import yolocam.cli")
    assert "yolocam.cli" in modules
    assert modules.isdisjoint({"numpy", "PIL", "ml"})


def test_star_import_of_utils_has_the_names_that_firmware_postprocessors_use():
    namespace = {}
    exec("from ml.utils import *", namespace)
    assert {"np", "math", "NMS", "threshold", "draw_skeleton", "draw_predictions"} <= set(namespace)


@pytest.mark.parametrize("version_major", ["4", "lambda: 4"])
def test_import_fails_on_firmware_before_5_0(version_major):
    process = run_python(f"import omv; omv.version_major = {version_major}; import ml")
    assert "firmware 5.0 or later" in process.stderr
