"""Compile the package for a camera's drive: build/bundle/ml/ and build/yolocam-bundle.zip."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The firmware's own `ml` modules, which the bundle forwards to; see device/stock_module.py.
STOCK_MODULES = (
    "apps",
    "postprocessing/darknet",
    "postprocessing/edgeimpulse",
    "postprocessing/mediapipe",
)
# Every camera runs armv7m code; the AE3's own build freezes armv7emdp.
ARCHITECTURES = ("armv7m", "armv7emdp")


def find_sources() -> dict[str, Path]:
    """Return the device source files, keyed by their path on the drive, such as `ml/utils.py`.

    `typedefs.py` is excluded: only the type checker and the desktop read it.
    """
    paths = sorted(path for path in ROOT.glob("ml/**/*.py") if path.name != "typedefs.py")
    return {path.relative_to(ROOT).as_posix(): path for path in paths}


def get_module_name(source_name: str) -> str:
    """Return the module name for a key of `find_sources`, such as `ml.utils`."""
    return source_name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def compile_mpy(source: Path, name: str, architecture: str = "armv7m", optimize: int = 3) -> bytes:
    """Compile `source` to an `.mpy` file whose tracebacks show `name`.

    At `optimize` level 3 the output has no assertions and no line numbers.
    """
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "out.mpy")
        options = [f"-march={architecture}", f"-O{optimize}", "-s", name, "-o", str(output)]
        subprocess.run([sys.executable, "-m", "mpy_cross", *options, str(source)], check=True)
        return output.read_bytes()


def compute_mpy_sizes(module_names: Collection[str]) -> dict[str, int]:
    """Return the armv7m `.mpy` size in bytes of each device module in `module_names`."""
    return {
        get_module_name(name): len(compile_mpy(source, name))
        for name, source in find_sources().items()
        if get_module_name(name) in module_names
    }


def compile_bundle() -> dict[str, bytes]:
    """Compile the bundle, and return its file contents by path."""
    forwarder = ROOT / "scripts/device/stock_module.py"
    source_paths = find_sources() | {f"ml/{name}.py": forwarder for name in STOCK_MODULES}
    # `__init__.py` is not compiled, so that firmware with an older `.mpy` version can still run
    # its version check and print the error message.
    contents = {"ml/__init__.py": source_paths.pop("ml/__init__.py").read_bytes()}
    for name, source in source_paths.items():
        contents[name.removesuffix(".py") + ".mpy"] = compile_mpy(source, name)
    return contents


def write_files(contents: Mapping[str, bytes], directory: Path) -> None:
    """Write each file of `contents` at its relative path under `directory`."""
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def print_sizes() -> None:
    print(f"{'bytes of .mpy':40}", *(f"{architecture:>10}" for architecture in ARCHITECTURES))
    for name, source in find_sources().items():
        sizes = (len(compile_mpy(source, name, architecture)) for architecture in ARCHITECTURES)
        print(f"{name:40}", *(f"{size:10,}" for size in sizes))


def write_bundle() -> None:
    directory = ROOT / "build/bundle"
    shutil.rmtree(directory, ignore_errors=True)
    write_files(compile_bundle(), directory)
    archive = shutil.make_archive(str(ROOT / "build/yolocam-bundle"), "zip", directory)
    print(f"Copy {directory / 'ml'} to the root of the camera's drive, or unpack {archive} there.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", action="store_true", help="only print each module's .mpy size")
    if parser.parse_args().sizes:
        print_sizes()
    else:
        write_bundle()


if __name__ == "__main__":
    main()
