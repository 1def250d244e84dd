"""The documentation's snippets and commands run, and its links, scripts and targets exist."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from scripts.support.recordings import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SUBCOMMANDS = {"inspect", "detect", "eval", "prepare", "run"}
BUS_LABEL_LINE = "0 0.18 0.6 0.24 0.47\n"  # One person, in YOLO's label format.


def find_code_blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def find_yolocam_commands():
    """Return the arguments of each `yolocam` line in the shell blocks, in page order."""
    blocks = [block for page in PAGES for block in find_code_blocks(page, "sh")]
    lines = [line for block in blocks for line in block.splitlines()]
    return [shlex.split(line)[1:] for line in lines if line.startswith("yolocam ")]


def find_relative_links(page):
    """Return the target path and the anchor, which may be empty, of each relative link."""
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [(page.parent / target if target else page, anchor) for target, anchor in links]


def find_heading_anchors(page):
    """Return the anchors that GitHub generates for the page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def parametrize_pages(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def snippet_files(run_yolocam, person_model_path, bus_image_path):
    """Create the files that the snippets name, in the working directory that `run_yolocam` sets."""
    for path in (person_model_path, person_model_path.with_suffix(".txt"), bus_image_path):
        shutil.copy(path, ".")
    Path("photos").mkdir()
    shutil.copy(bus_image_path, "photos")
    Path("photos/bus.txt").write_text(BUS_LABEL_LINE)
    shutil.copy(ROOT / "scripts/examples/live_detection.py", "main.py")


@parametrize_pages([page for page in PAGES if find_code_blocks(page, "python")])
def test_python_snippets_run(page, snippet_files, run_yolocam):
    Path("snippets.py").write_text("\n".join(find_code_blocks(page, "python")), "utf-8")
    status, _, stderr = run_yolocam("run", "snippets.py", "--images", "photos", "--rom", ".")
    assert status == 0, stderr


@parametrize_pages(PAGES)
def test_no_snippet_indexes_a_result_that_may_be_empty(page):
    assert not re.search(r"predict\(.*\)\[\d", page.read_text("utf-8"))


def test_every_subcommand_has_an_example():
    assert {command[0] for command in find_yolocam_commands()} == SUBCOMMANDS


def test_shell_examples_succeed(snippet_files, run_yolocam):
    for command in find_yolocam_commands():
        status, _, stderr = run_yolocam(*command)
        assert status == 0, (command, stderr)


@parametrize_pages(PAGES)
def test_linked_files_exist(page):
    assert [path for path, _ in find_relative_links(page) if not path.is_file()] == []


@parametrize_pages(PAGES)
def test_linked_headings_exist(page):
    links = [(path, anchor) for path, anchor in find_relative_links(page) if anchor]
    broken = [(path, anchor) for path, anchor in links if anchor not in find_heading_anchors(path)]
    assert broken == []


@parametrize_pages(PAGES)
def test_make_targets_exist(page):
    documented = re.findall(r"(?:`|^)make ([a-z-]+)", page.read_text("utf-8"), re.MULTILINE)
    defined = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    assert set(documented) <= set(defined)


@parametrize_pages([*PAGES, ROOT / "Makefile"])
def test_scripts_in_commands_exist(page):
    scripts = re.findall(r"python (scripts/\S+?\.py)", page.read_text("utf-8"))
    assert [script for script in scripts if not (ROOT / script).is_file()] == []
