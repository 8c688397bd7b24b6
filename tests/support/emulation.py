"""Runs firmware under QEMU, through fwprof."""

from support.fwprof import FWPROF, fwprof, report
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


def fwprof_in_background(*arguments, **options):
    return Process(FWPROF, *arguments, **options)
