"""Writing output files without replacing a file that yolocam did not write.

Each output directory has a manifest with the name and SHA-256 digest of each file that yolocam
wrote there. A file is replaceable only while both match, so a file that was edited, overwritten,
renamed or copied is the user's. A lost or damaged record makes its file the user's too.
"""

import hashlib
import itertools
import json
import os
import secrets
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from yolocam.errors import CommandError
from yolocam.paths import get_file_identity

MANIFEST_NAME = ".yolocam-outputs"
_MANIFEST_HEADER = b"# yolocam may replace each of these files while it has this SHA-256 digest."


def fold_name(name: str) -> str:
    """Return a key that is equal for names that a case-insensitive file system conflates."""
    return unicodedata.normalize("NFC", name.casefold())


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _encode_record(name: str, digest: str) -> bytes:
    # The newline comes first, so that a truncated record does not corrupt the next one.
    return b"\n" + json.dumps([name, digest]).encode()


@contextmanager
def _attribute_errors_to(path: Path) -> Iterator[None]:
    """Report an OSError under `path`, since a temporary file's name means nothing to the user."""
    try:
        yield
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror or error}") from None


class OutputDirectory:
    """A directory that a command writes to. `inputs` are never replaced, whoever wrote them."""

    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        if path.exists() and not path.is_dir():
            raise CommandError(f"{path}: expected a directory for the output, got a file")
        self.path = path
        self._root = path.absolute()  # A camera script may change the working directory.
        self._input_identities = {get_file_identity(input_path) for input_path in inputs} - {None}
        self._allocated_names: set[str] = set()
        self._counters: dict[str, Iterator[int]] = {}
        self._digests: dict[str, str] = {}
        self._record_count = 0
        self._load_manifest()

    def _load_manifest(self) -> None:
        manifest = self._root / MANIFEST_NAME
        if not os.path.lexists(manifest):
            return
        lines = None if manifest.is_symlink() else manifest.read_bytes().splitlines()
        if lines is None or lines[:1] not in ([], [_MANIFEST_HEADER]):
            raise CommandError(f"{self.path / MANIFEST_NAME}: not a manifest of yolocam's; move it")
        for line in lines[1:]:
            with suppress(ValueError, TypeError):
                name, digest = json.loads(line)
                self._digests[name] = digest
                self._record_count += 1

    def _append_record(self, name: str, digest: str) -> None:
        """Add to the manifest in amortized constant time. Later records take precedence."""
        manifest = self._root / MANIFEST_NAME
        self._digests[name] = digest
        self._record_count += 1
        with manifest.open("ab") as file:
            file.write((b"" if file.tell() else _MANIFEST_HEADER) + _encode_record(name, digest))
        if self._record_count > 2 * len(self._digests):
            records = itertools.starmap(_encode_record, self._digests.items())
            with self.create_temporary(MANIFEST_NAME) as temporary:
                temporary.write_bytes(_MANIFEST_HEADER + b"".join(records))
                temporary.replace(manifest)
            self._record_count = len(self._digests)

    def contains(self, name: str) -> bool:
        """Whether anything has this name, even a dangling symbolic link."""
        return os.path.lexists(self._root / name)

    def is_input(self, name: str) -> bool:
        return get_file_identity(self._root / name) in self._input_identities

    def is_unchanged_output(self, name: str) -> bool:
        """Whether `name` is a regular, writable file with the content that yolocam gave it."""
        path = self._root / name
        if name not in self._digests:
            return False
        try:
            mode = path.lstat().st_mode
            is_writable_file = stat.S_ISREG(mode) and bool(mode & stat.S_IWUSR)
            return is_writable_file and _compute_digest(path) == self._digests[name]
        except OSError:
            return False

    def find_conflict(self, name: str) -> str | None:
        """Return why `name` must not be written, as a verb phrase, or None if it may be."""
        if not self.contains(name):
            return None
        if self.is_input(name):
            return "is one of the inputs"
        if self.is_unchanged_output(name):
            return None
        if name in self._digests:
            return "has changed since yolocam wrote it"
        return "is not recorded as yolocam's output"

    def allocate_name(self, stem: str, suffix: str, *, replace: bool) -> str:
        """Return the first of `stem`, `stem-2`, `stem-3`... that is writable and unallocated.

        Without `replace`, the names of earlier outputs are not writable either.
        """
        counter = self._counters.setdefault(fold_name(stem + suffix), itertools.count(1))
        while True:
            number = next(counter)
            name = f"{stem}-{number}{suffix}" if number > 1 else stem + suffix
            is_occupied = self.find_conflict(name) if replace else self.contains(name)
            if not is_occupied and fold_name(name) not in self._allocated_names:
                self._allocated_names.add(fold_name(name))
                return name

    @contextmanager
    def create_temporary(self, name: str) -> Iterator[Path]:
        """Yield an empty hidden file with the suffix of `name`. It is deleted unless committed."""
        temporary = self._root / f".yolocam-{secrets.token_hex(8)}{Path(name).suffix}"
        with _attribute_errors_to(self.path / name):
            self._root.mkdir(parents=True, exist_ok=True)
            temporary.touch(exist_ok=False)
            try:
                yield temporary
            finally:
                temporary.unlink(missing_ok=True)

    def commit(self, temporary: Path, name: str, *, replaceable: bool = True) -> None:
        """Rename `temporary` to `name`. Without `replaceable`, the file becomes the user's."""
        with _attribute_errors_to(self.path / name):
            digest = _compute_digest(temporary)
            if conflict := self.find_conflict(name):
                raise CommandError(_describe_conflicts({self.path / name: conflict}))
            temporary.replace(self._root / name)
            if replaceable:
                self._append_record(name, digest)


def _describe_conflicts(conflicts: Mapping[Path, str]) -> str:
    causes = (f"{path}: already exists, and {conflict}" for path, conflict in conflicts.items())
    pronoun = "it" if len(conflicts) == 1 else "them"
    return f"{'; '.join(causes)}; move {pronoun}, or choose another output path"


def check_paths(paths: Iterable[Path], inputs: list[Path]) -> None:
    """Raise a CommandError that names every one of `paths` that must not be written."""
    conflicts = {
        path: conflict
        for path in paths
        if (conflict := OutputDirectory(path.parent, inputs).find_conflict(path.name))
    }
    if conflicts:
        raise CommandError(_describe_conflicts(conflicts))


def is_unchanged_output(path: Path) -> bool:
    """`OutputDirectory.is_unchanged_output` for a single path."""
    return OutputDirectory(path.parent).is_unchanged_output(path.name)


def remove_unchanged_output(path: Path) -> None:
    """Delete an obsolete output, unless it has become the user's."""
    if is_unchanged_output(path):
        path.unlink()


def select_changed(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Return the `files` whose path does not already have their content."""
    return {
        path: data
        for path, data in files.items()
        if not (path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data)
    }


def write_files(files: Mapping[Path, bytes], inputs: list[Path]) -> None:
    """Write all of `files`, or none if one conflicts or does not fit on the drive.

    A file that already has its content is not rewritten, and not added to the manifest.
    """
    changed = select_changed(files)
    check_paths(changed, inputs)
    directories = {path.parent: OutputDirectory(path.parent, inputs) for path in changed}
    with ExitStack() as stack:
        temporaries = {}
        for path, data in changed.items():
            directory = directories[path.parent]
            temporaries[path] = stack.enter_context(directory.create_temporary(path.name))
            temporaries[path].write_bytes(data)
        for path, temporary in temporaries.items():
            directories[path.parent].commit(temporary, path.name)
