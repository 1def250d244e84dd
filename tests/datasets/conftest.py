import pytest


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    """Dataset tests write their files at relative paths."""
    monkeypatch.chdir(tmp_path)
