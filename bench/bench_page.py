"""The cost of exporting and of using the page's timeline, up to the most events that it holds."""

import contextlib
import json
import tempfile
from pathlib import Path

from measure import cost_of, print_section
from support.browser import run_in_browser
from support.capture_file import TRACE
from support.fwprof import FWPROF
from support.timed_capture import plant, save_repeated

EVENTS = [1_000_000, 3_990_000]


def measure(events: int) -> dict[str, str]:
    capture = plant()
    each = len(capture.tracks[TRACE, 0])
    save_repeated(capture, round(events / each), "profile.fwprof")
    cost = cost_of([FWPROF, "export", "-o", "page.html"], repeats=1)
    taken = json.loads(run_in_browser("timeline_timing.mjs", "page.html"))
    return {"`export`": f"{cost.cpu_seconds:.2f} s",
            "The page's size": f"{Path('page.html').stat().st_size / 1e6:.1f} MB",
            **{action: f"{value:,.0f} ms" for action, value in taken.items()}}


def main() -> None:
    columns = [measure(events) for events in EVENTS]
    print_section(
        "The page's timeline", """A made-up control loop with 4 tasks and 2 interrupts, at 1,600
        events and 4,000 samples a second. Times are CPU time: of `export`, and of the page's thread
        in headless Chromium with no GPU, from an action to its drawn frame, as the median of 9.
        Smooth is about 100 ms for an action.""",
        ["What", *(f"{events / 1e6:.0f} million events" for events in EVENTS)],
        [[name, *(column[name] for column in columns)] for name in columns[0]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
