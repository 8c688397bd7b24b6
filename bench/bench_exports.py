"""The cost of exporting, and of using the HTML view, with 100,000 distinct stacks."""

import contextlib
import json
import tempfile
from pathlib import Path

from measure import cost_of, print_section
from support.browser import run_in_browser
from support.consumers import FLAMEGRAPH
from support.fwprof import FWPROF
from support.large_profile import many_stacks

STACKS = 100_000
FORMATS = ["html", "pprof", "folded", "callgrind", "gmon", "csv"]


def export_row(form: str) -> list[str]:
    path = Path(f"large.{form}")
    cost = cost_of([FWPROF, "export", "--format", form, "-o", path], repeats=1)
    return [f"`export --format {form}`", f"{cost.cpu_seconds:.2f} s",
            f"{path.stat().st_size / 1e6:.2f} MB"]


def main() -> None:
    many_stacks(STACKS).save()
    rows = [export_row(form) for form in FORMATS]
    peer = cost_of(["perl", FLAMEGRAPH, "large.folded"], repeats=1)
    print_section(
        "Exports", f"""CPU time to read a capture of {STACKS:,} distinct stacks, up to 25 deep, in
        5,000 functions, and to write each format. There is no target.""",
        ["Command", "CPU time", "File"],
        [*rows, ["Peer: flamegraph.pl, from the folded file", f"{peer.cpu_seconds:.2f} s", ""]])

    taken = {name: f"{value:,.0f} ms"
             for name, value in json.loads(run_in_browser("timing.mjs")).items()}
    print_section(
        "The HTML view", """Wall time from an action to the next drawn frame, on the same capture,
        in headless Chromium with no GPU. The target is to feel smooth, which is about 100 ms for
        an action. speedscope reads the folded file; its nearest thing to inverting is to list the
        functions and show the callers of one.""",
        ["Action", "fwprof", "speedscope"],
        [[action.capitalize(), taken[action], taken.get(f"speedscope {action}", "")]
         for action in ["open", "hover", "zoom", "invert", "search"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
