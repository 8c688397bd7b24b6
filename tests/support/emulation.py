"""Runs firmware under QEMU, through fwprof or by itself."""

import subprocess
from contextlib import contextmanager

from support.boards import qemu_command
from support.fwprof import FWPROF, fwprof, report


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
    return in_background(*qemu_command("mps2-an385", elf, serial))
