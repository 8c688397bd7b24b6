"""Runs firmware under QEMU, through fwprof or by itself."""

import subprocess
from contextlib import contextmanager

from support.fwprof import FWPROF, ROOT, fwprof, report


def board_settings(board):
    lines = (ROOT / "boards" / board / "board.ini").read_text().splitlines()
    pairs = [line.partition("=") for line in lines if line.startswith("qemu_")]
    return {key.strip().removeprefix("qemu_"): value.strip() for key, _, value in pairs}


def emulated_boards():
    names = sorted(path.parent.name for path in ROOT.glob("boards/*/board.ini"))
    return [name for name in names if board_settings(name)]


def run(elf, *options, board="mps2-an385", output="profile.fwprof", **keywords):
    """`fwprof run`. Gives the finished process."""
    return fwprof("run", elf, "--machine", board, "-o", output, *options, **keywords)


def exact(elf, *options, board="mps2-an385", output="exact.fwprof"):
    """The report of `fwprof run --exact`."""
    run(elf, "--exact", *options, board=board, output=output)
    return report(output)


def stacks(capture):
    """The weight of each stack, as a tuple of names from the outermost."""
    lines = fwprof("export", "--format", "folded", "-o", "-", capture).stdout.splitlines()
    pairs = [line.rpartition(" ") for line in lines]
    return {tuple(stack.split(";")): int(weight) for stack, _, weight in pairs}


@contextmanager
def in_background(*command, **options):
    """A process with its output in pipes. It is killed if it outlasts the block."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               **options}
    with subprocess.Popen(list(map(str, command)), text=True, errors="replace", **options) as child:
        try:
            yield child
        finally:
            child.kill()


def fwprof_in_background(*arguments, **options):
    return in_background(FWPROF, *arguments, **options)


def bare_qemu(elf, serial):
    """QEMU's mps2-an385 with its UART on a `-serial` back end, standing in for a real board."""
    return in_background("qemu-system-arm", "-machine", "mps2-an385", "-display", "none",
                         "-monitor", "none", "-icount", "shift=5", "-semihosting", "-serial", serial,
                         "-kernel", elf)
