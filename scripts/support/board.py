"""Run MicroPython code with a set of files, on the emulated board or on a camera."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mpremote.romfs import VfsRomWriter
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from scripts.support.bundle import write_files

ROMFS_ADDRESS = 0x60C00000
ROMFS_BYTES = 4 << 20
ALIGNMENT = 32  # Models and float tensors are used in place; a misaligned one is a hard fault.
OUTPUT_TIMEOUT_SECONDS = 300  # The maximum time between two bytes of the board's output.
INSTRUCTIONS_PER_US = 1000 / 16  # With `-icount shift=4`, an instruction takes 16 ns.

type Files = Mapping[str, bytes]  # File contents by relative POSIX path.


class BoardError(Exception):
    """The connection to the board failed, or the code raised an exception on it."""


@dataclass(frozen=True)
class Target:
    """Where code runs: a `firmware` image under QEMU, or the camera on a serial `port`."""

    firmware: Path | None = None
    port: str | None = None

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Self:
        """The target selected by the options of `add_target_arguments`."""
        return cls(arguments.firmware, arguments.port)

    @property
    def time_unit(self) -> str:
        """The unit in which benchmarks report times."""
        return "thousands of emulated instructions" if self.firmware else "microseconds"

    @property
    def time_units_per_us(self) -> float:
        """The factor from the board's microseconds to `time_unit`."""
        return INSTRUCTIONS_PER_US / 1000 if self.firmware else 1


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    """Add --firmware and --port, of which exactly one is required."""
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("--firmware", type=Path, help="an MPS2_AN500 firmware.elf, run under QEMU")
    group.add_argument("--port", help="a camera's serial port")


def parse_target(description: str | None) -> Target:
    """Parse the command line of a script whose only option is the target."""
    parser = argparse.ArgumentParser(description=description)
    add_target_arguments(parser)
    return Target.from_arguments(parser.parse_args())


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Turn a `BoardError` into exit status 1 and its message, without a traceback."""
    try:
        yield
    except BoardError as error:
        sys.exit(str(error))


def _build_romfs(files: Files) -> tuple[int, bytes]:
    """Return the load address at which every file's data is aligned, and the ROMFS image."""
    writer = VfsRomWriter()
    data = b"".join(content + bytes(-len(content) % ALIGNMENT) for content in files.values())
    offset = writer.mkdata(data)
    root: dict[str, Any] = {}  # A directory is a dict; a file is (size, offset).
    for path, content in files.items():
        *parents, file_name = path.split("/")
        directory = root
        for parent in parents:
            directory = directory.setdefault(parent, {})
        directory[file_name] = (len(content), offset)
        offset += len(content) + -len(content) % ALIGNMENT

    def write_directory(entries: dict[str, Any]) -> None:
        for name, entry in entries.items():
            if isinstance(entry, dict):
                writer.opendir(name)
                write_directory(entry)
                writer.closedir()
            else:
                writer.mkfile(name, entry)

    write_directory(root)
    romfs = bytes(writer.finalise())
    if len(romfs) + ALIGNMENT > ROMFS_BYTES:
        raise BoardError(
            f"the ROMFS image must be at most {ROMFS_BYTES - ALIGNMENT} bytes, got {len(romfs)}"
        )
    return ROMFS_ADDRESS + -romfs.index(data) % ALIGNMENT, romfs


@contextmanager
def _start_qemu(firmware: Path, romfs_path: Path, romfs_address: int) -> Iterator[str]:
    """Run QEMU for the duration of the context, and yield the path of its serial port."""
    if not firmware.is_file():
        raise BoardError(f"no firmware image at {firmware}")
    command = ["qemu-system-arm", "-machine", "mps2-an500", "-nographic", "-monitor", "null"]
    command += ["-semihosting", "-icount", "shift=4", "-serial", "pty", "-kernel", str(firmware)]
    command += ["-device", f"loader,file={romfs_path},addr={romfs_address},force-raw=on"]
    try:
        qemu = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        )
    except FileNotFoundError:
        raise BoardError("qemu-system-arm is not installed") from None
    with qemu:
        try:
            assert qemu.stdout
            port_match = re.search(r"/dev/\S+", qemu.stdout.readline())
            if not port_match:
                raise BoardError(f"QEMU could not start {firmware}")
            yield port_match[0]
        finally:
            qemu.kill()


def run_code(
    code: str, files: Files, target: Target, on_line: Callable[[str], None] = print
) -> None:
    """Run `code` after a reset, in a working directory that contains `files`.

    `on_line` is called with each line that the code prints. Nothing is written to a camera: it
    reads the files from this computer. Raises `BoardError` with the traceback if the code raises.
    """
    line_buffer = bytearray()

    def consume_byte(byte: bytes) -> None:
        line_buffer.extend(byte)
        if byte == b"\n":
            on_line(line_buffer.decode().rstrip())
            line_buffer.clear()

    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        port = target.port
        if target.firmware:
            address, romfs = _build_romfs(files)
            (directory / "romfs").write_bytes(romfs)
            port = stack.enter_context(_start_qemu(target.firmware, directory / "romfs", address))
        try:
            transport = SerialTransport(port, timeout=1)
            stack.callback(transport.close)
            transport.enter_raw_repl()
            if target.firmware:
                transport.exec(
                    "import os, uctypes, vfs\n"
                    f"rom = vfs.VfsRom(uctypes.bytearray_at({address}, {len(romfs)}))\n"
                    "vfs.mount(rom, '/rom'); os.chdir('/rom')"
                )
            else:
                write_files(files, directory)
                transport.mount_local(str(directory))
                stack.callback(transport.umount_local)
            _, traceback = transport.exec_raw(
                code, timeout=OUTPUT_TIMEOUT_SECONDS, data_consumer=consume_byte
            )
        except TransportError as error:
            raise BoardError(str(error)) from None
    if traceback:
        raise BoardError(traceback.decode())
