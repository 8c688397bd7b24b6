"""The emulated boards: their descriptions, and QEMU started without fwprof's help."""

import os
import re
import subprocess
from contextlib import contextmanager

from support.fwprof import FIRMWARE, ROOT, cached, digest, free_port, wait_until
from support.process import Process

BOARDS = sorted(path.parent.name for path in (ROOT / "boards").glob("*/board.ini"))
# QEMU has no Blackfin. tools/test-blackfin sets the variable, and then no other board is tested.
SIMULATED = "bfin-sim"
# Their CPUs are those of other boards, so only the tests of several cores use them.
TWO_CORE_BOARDS = ["mps2-an521", "virt-rv32-smp"]
TESTED_BOARDS = [board for board in BOARDS if board not in TWO_CORE_BOARDS
                 and (board == SIMULATED) == ("FWPROF_TEST_BLACKFIN" in os.environ)]


def board_settings(board):
    """The keys of its board.ini, with those of the family.ini files that it uses."""
    def read(path):
        return re.findall(r"^(\w+) = ?(.*)$", path.read_text() if path.exists() else "", re.M)

    own = dict(read(ROOT / "boards" / board / "board.ini"))
    return {key: value for family in ["", *own["uses"].split()]
            for key, value in read(ROOT / "boards" / "common" / family / "family.ini")} | own


def qemu_command(board, elf, serial="stdio"):
    settings = board_settings(board)
    return [settings["qemu_program"], "-M", settings["qemu_machine"],
            *settings["qemu_arguments"].split(),
            *"-display none -monitor none -nic none -no-reboot -icount shift=5".split(),
            *["-serial", "null"] * int(settings["qemu_serial"]), "-serial", serial,
            *["-semihosting-config", "enable=on,target=native"] * (settings["qemu_wire"] != "uart"),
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
    with Process(*command, *arguments, stdout=None, stderr=None) as qemu:
        wait_until(lambda: is_listening(port) or qemu.poll() is not None, "QEMU's GDB stub")
        yield f"127.0.0.1:{port}"


def run_alone(board, elf, *arguments):
    """Runs the firmware to its end. Gives its status, and all that it printed as bytes."""
    command = qemu_command(board, elf) if board != SIMULATED else [
        "bfin-elf-run", "--model", "bf537", "--environment", "operating", *arguments, elf]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, timeout=300)
    printed = re.search(rb"firmware exited with status (\d+)", result.stdout)
    return int(printed[1]) if printed else result.returncode, result.stdout


def host_output(source, *flags):
    """What the program prints when it is built for this machine."""
    def make(path):
        subprocess.run(["cc", "-O1", *flags, "-o", path, FIRMWARE / source], check=True)

    program = cached("host", digest(FIRMWARE / source, *flags), make)
    return subprocess.run([program], capture_output=True, text=True).stdout
