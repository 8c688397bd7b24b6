"""Runs firmware under QEMU, through fwprof."""

import shutil
import subprocess
from pathlib import Path

from support.fwprof import FWPROF, build_firmware, cached, digest, fwprof, report
from support.process import Process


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


def single_stepping(logged="exec"):
    """QEMU's arguments for a log of every instruction, in steps.log."""
    old = "-singlestep" in subprocess.check_output(["qemu-system-arm", "-help"], text=True)
    return [*(["-singlestep"] if old else ["-accel", "tcg,one-insn-per-tb=on"]),
            "-d", f"{logged},nochain", "-D", "steps.log"]


def fwprof_in_background(*arguments, **options):
    return Process(FWPROF, *arguments, **options)


def periodic(*flags, **keywords):
    return build_firmware("exact/periodic.c", flags=flags, **keywords)


def qemu_that_hides(function):
    """A copy of QEMU that does not export the function, as builds without modules do not."""
    original = Path(shutil.which("qemu-system-arm"))

    def make(path):
        name = f"\0{function}\0".encode()
        program = original.read_bytes()
        assert name in program
        path.write_bytes(program.replace(name, name.upper(), 1))
        path.chmod(0o755)

    return cached("qemu-system-arm", digest(original, function), make)
