"""Run the portable tests on real ulab, in MicroPython's WebAssembly build."""

import ast
import json
import shutil
import subprocess
import sys

from micropython._viper import cast_arguments

from scripts.support import bundle

NPM_PACKAGE = "@micropython/micropython-webassembly-pyscript"
NPM_PACKAGE_VERSION = "1.29.0-6"
BUILD_DIRECTORY = bundle.ROOT / "build/wasm"

# The files are passed as JSON because this build cannot mount a host directory.
NODE_SCRIPT = """
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { loadMicroPython } from "%(package)s/micropython.mjs";
const url = fileURLToPath(import.meta.resolve("%(package)s/micropython-ulab.wasm"));
const python = await loadMicroPython({ url, heapsize: 64 << 20 });
for (const [name, text] of Object.entries(JSON.parse(readFileSync("files.json", "utf8")))) {
  python.FS.mkdirTree(`/suite/${name}`.replace(/[^/]*$/, ""));
  python.FS.writeFile(`/suite/${name}`, text);
}
try {
  python.runPython("import os; os.chdir('/suite'); import run_suite; run_suite.run_tests()");
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
"""

# This build has neither the firmware's `image` module nor its inference engine.
STUB_MODULES = {
    "image.py": "BILINEAR = SCALE_ASPECT_IGNORE = BLACK_BACKGROUND = 0",
    "uml.py": "class Model: pass",
}


def remove_code_emitters(source: str) -> str:
    """Rewrite a module's viper and native functions as plain ones, which this build can run.

    Viper's pointer types are imported from `wasm_pointers`.
    """
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            decorators = list(map(ast.unparse, node.decorator_list))
            if "micropython.viper" in decorators:
                cast_arguments(node)
            elif "micropython.native" in decorators:
                node.decorator_list = []
    return "from wasm_pointers import ptr8, ptr16, ptr32, uint\n" + ast.unparse(tree)


def find_node() -> tuple[str, str]:
    """Return the paths of node and npm. Exit if Node.js is missing or below `.node-version`."""
    minimum = int((bundle.ROOT / ".node-version").read_text())
    node, npm = shutil.which("node"), shutil.which("npm")
    if node and npm:
        version = subprocess.check_output([node, "--print", "process.versions.node"], text=True)
        if int(version.partition(".")[0]) >= minimum:
            return node, npm
    sys.exit(f"the WebAssembly tests need Node.js {minimum} or later: install it from nodejs.org")


def collect_sources() -> dict[str, str]:
    """Return the source text of the package and the suite, by path in the virtual file system."""
    sources = {
        name: remove_code_emitters(path.read_text("utf-8"))
        for name, path in bundle.find_sources().items()
    }
    for path in (
        *bundle.ROOT.glob("tests/portable/**/*.py"),
        bundle.ROOT / "scripts/device/run_suite.py",
        bundle.ROOT / "scripts/device/wasm_pointers.py",
        bundle.ROOT / "host_shim/omv.py",
    ):
        if not path.name.startswith("test_images"):  # These need the real `image` module.
            sources[path.name] = path.read_text("utf-8")
    return sources | STUB_MODULES


def main() -> int:
    node, npm = find_node()
    BUILD_DIRECTORY.mkdir(parents=True, exist_ok=True)
    (BUILD_DIRECTORY / "files.json").write_text(json.dumps(collect_sources()))
    (BUILD_DIRECTORY / "run.mjs").write_text(NODE_SCRIPT % {"package": NPM_PACKAGE})
    manifest = {"dependencies": {NPM_PACKAGE: NPM_PACKAGE_VERSION}}
    (BUILD_DIRECTORY / "package.json").write_text(json.dumps(manifest))
    install = [npm, "install", "--silent", "--prefer-offline", "--no-audit", "--ignore-scripts"]
    subprocess.run(install, cwd=BUILD_DIRECTORY, check=True)
    return subprocess.call([node, "run.mjs"], cwd=BUILD_DIRECTORY)


if __name__ == "__main__":
    sys.exit(main())
