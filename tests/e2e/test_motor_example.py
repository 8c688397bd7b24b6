"""The example's two causes of lateness and its one waste are found, and its remedies work."""

import json
import re

import pytest

from support.emulation import run
from support.fwprof import ROOT, build_firmware, fwprof, report, shares

SOURCES = sorted((ROOT / "examples" / "motor").glob("*.c"))
BOARD = "mps2-an386"
DEADLINE = 0.002


def missed_deadlines(*remedies):
    elf = build_firmware(*SOURCES, board=BOARD, profile="trace",
                         flags=["-DSECONDS=2", *(f"-DFIX_{name}" for name in remedies)])
    return int(re.search(r"(\d+) of \d+ passes missed", run(elf, board=BOARD).stdout)[1])


def worst(name):
    result = json.loads(fwprof("latency", "--worst", name, "--json").stdout)
    return " ".join(result["stories"][0]["lines"])


def findings():
    return {finding["code"]: finding["function"]
            for finding in json.loads(fwprof("advise", "--json").stdout)["findings"]}


def test_each_cause_is_explained_though_the_profile_hides_it():
    assert missed_deadlines() == 3
    totals = shares(report(), "total")
    assert totals["flash_erase_page"] < 0.01 and totals["median_speed"] < 0.01

    story = worst("control pass")
    assert re.search(r"on mutex settings_lock .* held by storage", story)
    assert re.search(r"Priority inversion: control .* storage .* telemetry", story)
    assert "flash_erase_page" in story

    story = worst("measure")
    assert re.search(r"Critical section: .* median_speed", story) and "inversion" not in story
    assert findings()["soft-double"] == "smooth"


@pytest.mark.parametrize("remedy, missed, left", [("LOCKING", 2, "Critical section"),
                                                  ("MASKING", 1, "Priority inversion")])
def test_one_remedy_leaves_the_other_cause_as_the_worst(remedy, missed, left):
    assert missed_deadlines(remedy) == missed
    assert left in worst("control pass")


def test_with_every_remedy_it_keeps_its_budget():
    assert missed_deadlines("LOCKING", "MASKING", "ARITHMETIC") == 0
    fwprof("latency", "--budget", f"control pass={DEADLINE / 2}")
    assert "soft-double" not in findings()
