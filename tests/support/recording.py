"""What the tests of `fwprof record` share."""

import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from support.boards import gdb_stub
from support.fwprof import FWPROF, build_firmware, fwprof, report, wait_until
from support.process import Process

UNCAPPED = ("--max-stopped", 100)


def busy(board="mps2-an385", *flags):
    return build_firmware("debugger/busy.c", board=board, flags=flags)


def record(elf, *arguments):
    """Records, and gives the report."""
    fwprof("record", elf, *arguments)
    return report()


class Recording(Process):
    """A capture with no limit, which has samples in its file once the `with` block is entered."""

    def __init__(self, elf, *arguments, **options):
        Path("profile.fwprof").unlink(missing_ok=True)
        super().__init__(FWPROF, "record", elf, *arguments,
                         **{"stderr": subprocess.STDOUT, **options})

    def __enter__(self):
        try:
            wait_until(lambda: Path("profile.fwprof").exists() or self.poll() is not None,
                       "the first flush")
        except BaseException:
            self.close()
            raise
        return self

    def finish(self, status=0, signal=None):
        """Waits for the end, and gives all that fwprof printed."""
        if signal:
            self.send_signal(signal)
        text = self.communicate(timeout=60)[0]
        assert self.returncode == status, text
        return text


def qmp(command):
    """Asks the QEMU that `qemu` started in this folder."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("qmp")
        stream = connection.makefile("rw")
        for name in "qmp_capabilities", command:
            print(json.dumps({"execute": name}), file=stream, flush=True)
            answer = next(line for line in map(json.loads, stream) if "return" in line)
        return answer["return"]


def guest_runs():
    return qmp("query-status")["running"]


def qemu(elf, *arguments, board="mps2-an385"):
    """Like gdb_stub, and `qmp` works."""
    return gdb_stub(board, elf, "-qmp", "unix:qmp,server=on,wait=off", *arguments)


@contextmanager
def tcp_server(serve):
    """Calls `serve(connection)` for one client, and gives the address."""
    def run():
        try:
            with listener.accept()[0] as connection:
                serve(connection)
        except OSError:
            pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=run, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
