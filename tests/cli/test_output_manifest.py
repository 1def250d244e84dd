"""The manifest that decides which files in an output directory may be replaced."""

import shutil
from pathlib import Path

import pytest

from yolocam import outputs
from yolocam.errors import CommandError

pytestmark = pytest.mark.usefixtures("empty_working_directory")


def write_file(name, data):
    outputs.write_files({Path(name): data}, [])


def replace_with_symlink(path):
    path.symlink_to(path.rename("target"))


def replace_with_dangling_symlink(path):
    path.unlink()
    path.symlink_to("missing")


def replace_with_hard_link(path):
    Path("original").write_bytes(b"user's")
    path.unlink()
    path.hardlink_to("original")


def replace_with_directory(path):
    path.unlink()
    path.mkdir()


def edit_keeping_size_and_time(path):
    shutil.copy2(path, "backup")
    path.write_bytes(b"FIRST")
    shutil.copystat("backup", path)


def make_read_only(path):
    path.chmod(0o444)


def delete_manifest(path):
    path.with_name(outputs.MANIFEST_NAME).unlink()


@pytest.mark.parametrize(
    "change",
    [
        replace_with_symlink,
        replace_with_dangling_symlink,
        replace_with_hard_link,
        replace_with_directory,
        edit_keeping_size_and_time,
        make_read_only,
        delete_manifest,
    ],
)
def test_changed_output_is_not_replaced(change):
    write_file("a", b"first")
    change(Path("a"))
    with pytest.raises(CommandError, match="^a: already exists"):
        write_file("a", b"second")


def test_copy_of_an_output_is_not_replaced():
    write_file("a", b"first")
    shutil.copy2("a", "b")
    with pytest.raises(CommandError, match="^b: already exists"):
        write_file("b", b"second")


def test_hard_link_to_a_replaced_output_keeps_its_content():
    write_file("a", b"first")
    Path("backup").hardlink_to("a")
    write_file("a", b"second")
    assert (Path("a").read_bytes(), Path("backup").read_bytes()) == (b"second", b"first")


def test_users_file_with_the_manifests_name_is_intact():
    Path(outputs.MANIFEST_NAME).write_text("user's file")
    with pytest.raises(CommandError, match="not a manifest"):
        write_file("a", b"first")
    assert Path(outputs.MANIFEST_NAME).read_text() == "user's file"


def test_truncated_record_does_not_affect_other_records():
    write_file("a", b"first")
    write_file("b", b"first")
    manifest = Path(outputs.MANIFEST_NAME)
    manifest.write_bytes(manifest.read_bytes()[:-10])
    write_file("c", b"first")
    assert [outputs.is_unchanged_output(Path(name)) for name in "abc"] == [True, False, True]


def test_manifest_does_not_grow_with_repetition():
    for index in range(50):
        write_file("a", bytes([index]))
    assert len(Path(outputs.MANIFEST_NAME).read_bytes().splitlines()) <= 3


def test_allocating_one_stem_many_times_is_linear(monkeypatch):
    directory, probed_names = outputs.OutputDirectory(Path("out")), []
    monkeypatch.setattr(directory, "contains", probed_names.append)
    names = {directory.allocate_name("frame", ".png", replace=True) for _ in range(3000)}
    assert len(names) == len(probed_names) == 3000
