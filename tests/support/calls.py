"""Firmware that keeps tables, its console dumps, and the accuracy of timed calls."""

from collections import Counter
from functools import cache
from pathlib import Path

from support.boards import board_settings, run_alone
from support.emulation import stacks
from support.fwprof import ROOT, build_firmware, column, fwprof, report

HOOKS = {"pg": ("-pg",), "counted": ("-finstrument-functions",),
         "timed": ("-finstrument-functions", "-DFWPROF_TIMED"), "none": ()}
SHORT_FUNCTION = 50


def build_scenario(name, hooks, *flags, board="mps2-an385"):
    """A program of tests/firmware/calls, which starts the runtime itself."""
    port = "port/" + board_settings(board)["port"]
    includes = [f"-I{ROOT / 'runtime' / folder}" for folder in ("", port)]
    return build_firmware(f"calls/{name}.c", board=board, options=["--runtime"],
                          flags=[*HOOKS[hooks], *includes, *flags])


@cache
def console_of(elf, board="mps2-an385"):
    status, output = run_alone(board, elf)
    assert status == 0, output[-2000:]
    return output.decode()


def read_dump(elf, number, board="mps2-an385"):
    """The report, with edges, of one of the dumps that the firmware prints."""
    Path("console.log").write_text(console_of(elf, board))
    fwprof("import", elf, "console.log", "--dump", number)
    return report("--calls")


def counts(result):
    return {name: count for name, count in column(result, "calls").items() if count}


def edges(result):
    """Calls by the names of caller and callee."""
    names = [row["name"] for row in result["rows"]]
    found = Counter()
    for edge in result["edges"]:
        if edge["caller"] is not None and edge["calls"]:
            found[names[edge["caller"]], names[edge["callee"]]] += edge["calls"]
    return dict(found)


def charged_to(capture, names):
    """Each stack's weight, charged to its innermost function that is one of those."""
    weights = Counter()
    for stack, weight in stacks(capture).items():
        weights[next((name for name in reversed(stack) if name in names), None)] += weight
    del weights[None]
    return weights


def fold(weights, calls, short):
    """Passes the weight of each short function up to its callers, in proportion to their calls."""
    callers = {}
    for (caller, callee), count in calls.items():
        if callee in short and caller != callee:
            callers.setdefault(callee, Counter())[caller] = count
    weights = Counter(weights)
    for _ in range(30):
        for name, sources in callers.items():
            weight = weights.pop(name, 0)
            for caller, count in sources.items():
                weights[caller] += weight * count / sources.total()
    return weights


def timed_beside_exact(timed_capture, exact_capture):
    """Self times as (timed, exact): with library code charged to its callers, and then with the
    functions of under SHORT_FUNCTION instructions a call folded into theirs too."""
    result = report("--calls", timed_capture)
    called, calls = counts(result), edges(result)
    timed = {name: weight for name, weight in column(result).items() if name in called}
    exact = charged_to(exact_capture, called)
    short = {name for name in called if exact[name] < SHORT_FUNCTION * called[name]} - {"main"}
    return (timed, exact), (fold(timed, calls, short), fold(exact, calls, short))
