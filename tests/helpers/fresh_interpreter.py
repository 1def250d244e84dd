"""Running code in a new Python process, in which no module of the project is loaded yet."""

import subprocess
import sys


def run_python(code, *arguments):
    """Run `code` with `arguments` in `sys.argv[1:]`, and return the CompletedProcess."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def list_loaded_modules(code, *arguments):
    """Return the set of names in `sys.modules` after `code` has run."""
    process = run_python(f"{code}\nimport sys\nprint(*sys.modules)", *arguments)
    assert process.returncode == 0, process.stderr
    return set(process.stdout.split())
