"""A pytest plugin that runs the tests on fwprof.exe under Wine: `make test-windows`.

Neither Debian nor conda-forge has QEMU, OpenOCD or objdump for Windows. So fwprof.exe finds
tests/windows/bridge.c under their names, for which a server here runs Linux's.
"""

import os
import re
import selectors
import shutil
import socketserver
import struct
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WINDOWS_BUILD = ROOT / "build" / "windows"
LINUX_BUILD = ROOT / "build" / "dev"
PREFIX = ROOT / "build" / "wine"
BRIDGED = ["arm-none-eabi-objdump", "openocd",
           *(f"qemu-system-{cpu}" for cpu in "arm m68k mips ppc riscv32 riscv64 sh4".split())]
PIPE = re.compile(rb"\\\\\.\\pipe\\\w{4}")
ABORTED = 3  # What abort() exits with on Windows.

ENVIRONMENT = {"WINEPREFIX": str(PREFIX), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8",
               "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=", "DISPLAY": "",
               "WINEPATH": "C:\\tools"}


def to_windows(path):
    return "Z:" + str(Path(path).resolve()).replace("/", "\\")


def to_linux(word):
    """The word, with any path from a drive replaced."""
    def path(match):
        root = f"{PREFIX}/drive_c" if match[1] in "Cc" else ""
        return root + match[2].replace("\\", "/")

    return re.sub(r"\b([CcZz]):([\\/].*?)(?=,\w+=|$)", path, word)


class Bridge(socketserver.BaseRequestHandler):
    """Runs one program, for as long as its bridge.exe lives."""

    def open_pipe(self, name):
        ours, theirs = os.pipe()
        self.events.register(ours, selectors.EVENT_READ, name)
        self.cleanup.callback(os.close, ours)
        self.their_ends.append(theirs)
        return theirs

    def redirect(self, data):
        return PIPE.sub(
            lambda pipe: (b"/dev/fd/%d" % self.open_pipe(pipe[0])).rjust(len(pipe[0]), b"/"), data)

    def translate(self, word):
        word = to_linux(self.redirect(word).decode())
        # Two commas stand for one.
        if plugin := re.match(r"file=(([^,]|,,)*\.dll)", word):
            assert Path(plugin[1].replace(",,", ",")).exists()
            word = word.replace(plugin[1], str(LINUX_BUILD / f"{Path(plugin[1]).stem}.so"))
        # The copy of the firmware names a pipe too.
        if re.fullmatch(rf"{re.escape(str(PREFIX))}/.*/fwprof-[\d-]+", word):
            copy = self.cleanup.enter_context(tempfile.NamedTemporaryFile())
            Path(copy.name).write_bytes(self.redirect(Path(word).read_bytes()))
            return copy.name
        return word

    def relay(self, child):
        self.events.register(self.request, selectors.EVENT_READ)
        while len(self.events.get_map()) > 1:
            for key, _ in self.events.select():
                if key.data is None:
                    return
                if data := os.read(key.fd, 65536):
                    self.request.sendall(struct.pack("<16sI", key.data, len(data)) + data)
                else:
                    self.events.unregister(key.fd)
        status = child.wait()
        self.request.sendall(struct.pack("<16sI", b"exit", status if status >= 0 else ABORTED))

    def handle(self):
        line = b""
        while not line.endswith(b"\xff") and (more := self.request.recv(65536)):
            line += more
        folder, probes, program, *words, _ = line.split(b"\0")
        self.their_ends = []
        with ExitStack() as self.cleanup, selectors.DefaultSelector() as self.events:
            command = [Path(to_linux(program.decode())).stem, *map(self.translate, words)]
            child = subprocess.Popen(
                command, cwd=to_linux(folder.decode()), stdin=subprocess.DEVNULL,
                stdout=self.open_pipe(b"output"), stderr=self.open_pipe(b"errors"),
                pass_fds=self.their_ends,
                env={**os.environ, "SIMULATED_PROBES": probes.decode(),
                     "PATH": f"{LINUX_BUILD}:{os.environ['PATH']}",
                     "LD_PRELOAD": str(LINUX_BUILD / "libsimulated-usb.so")})
            for end in self.their_ends:
                os.close(end)
            with suppress(ConnectionError):
                self.relay(child)
            child.kill()
            child.wait()


@contextmanager
def running_wine():
    """Keeps Wine's services up, so that no program waits for them, or lends them its pipes."""
    os.environ.update(ENVIRONMENT)
    quiet = {name: subprocess.DEVNULL for name in ("stdin", "stdout", "stderr")}
    PREFIX.mkdir(exist_ok=True)
    subprocess.run(["wineserver", "--persistent"], **quiet)
    try:
        subprocess.run(["wineboot"], check=True, **quiet)
        yield
    finally:
        subprocess.run(["wineserver", "--kill"], **quiet)


def pytest_configure(config):
    os.environ["FWPROF_PROGRAM"] = str(ROOT / "tests" / "windows" / "fwprof")
    if not hasattr(config, "workerinput"):
        stack = ExitStack()
        stack.enter_context(running_wine())
        config.add_cleanup(stack.close)
        tools = PREFIX / "drive_c" / "tools"
        tools.mkdir(exist_ok=True)
        for stand_in in [*(tools / name for name in BRIDGED), WINDOWS_BUILD / "simulated-chip"]:
            shutil.copy(WINDOWS_BUILD / "bridge.exe", f"{stand_in}.exe")


def pytest_collection_modifyitems(items):
    """Keeps the tests of tests/windows, and those that its list takes from tests/e2e."""
    lines = (ROOT / "tests" / "windows" / "applicable.txt").read_text().splitlines()
    rules = [line.split()[:2] for line in lines if line.startswith(("+", "-"))]

    def applies(item):
        name = f"{item.path.stem}::{item.name}"
        signs = [sign for sign, pattern in rules if fnmatchcase(name, pattern)]
        return item.path.parent.name == "windows" or signs[-1:] == ["+"]

    items[:] = filter(applies, items)


@pytest.fixture(scope="session", autouse=True)
def bridge_server():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Bridge) as server:
        os.environ["FWPROF_TEST_BRIDGE"] = str(server.server_address[1])
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()
