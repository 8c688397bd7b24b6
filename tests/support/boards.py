"""The emulated boards: their descriptions, and QEMU started without fwprof's help."""

import re
import subprocess
from contextlib import contextmanager

from support.fwprof import ROOT, free_port, wait_until

BOARDS = sorted(path.parent.name for path in (ROOT / "boards").glob("*/board.ini"))


def board_settings(board):
    text = (ROOT / "boards" / board / "board.ini").read_text()
    return dict(re.findall(r"^(\w+) = ?(.*)$", text, re.MULTILINE))


def qemu_command(board, elf, serial="stdio"):
    settings = board_settings(board)
    return [settings["qemu_program"], "-M", settings["qemu_machine"],
            *settings["qemu_arguments"].split(),
            *"-display none -monitor none -nic none -no-reboot -icount shift=5".split(),
            *["-serial", "null"] * int(settings["qemu_serial"]), "-serial", serial,
            *(["-semihosting"] if settings["qemu_wire"] == "semihosting" else []),
            *(["-kernel", str(elf)] if settings["qemu_loader"] == "kernel"
              else ["-device", f"loader,file={elf},cpu-num=0"])]


def is_listening(port):
    """Asks the kernel, because connecting to QEMU's stub would halt the guest."""
    with open("/proc/net/tcp") as table:
        return f"0100007F:{port:04X} 00000000:0000 0A" in table.read()


@contextmanager
def gdb_stub(board, elf, *arguments, console="console.txt"):
    """Runs the firmware with its UART's output in a file, and gives the GDB stub's address."""
    port = free_port()
    command = [*qemu_command(board, elf, f"file:{console}"), "-gdb", f"tcp:127.0.0.1:{port}"]
    with subprocess.Popen([*command, *arguments], stdin=subprocess.DEVNULL) as qemu:
        try:
            wait_until(lambda: is_listening(port) or qemu.poll() is not None, "QEMU's GDB stub")
            yield f"127.0.0.1:{port}"
        finally:
            qemu.kill()
