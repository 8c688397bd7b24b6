"""Who held the timer up, for how long at most, and what to do about it."""

import re
from pathlib import Path

import pytest

from support.consumers import callgrind_costs, pprof_top
from support.emulation import run, stacks
from support.fwprof import build_firmware, column, fwprof, report, shares, warnings
from support.statistics import share_margin

PERIOD = 1e-4


def profile(scenario, kind="stacks", timer="timer"):
    run(build_firmware("sampling/maskers.c", profile=kind, flags=[f"-DSCENARIO={scenario}"],
                       options=["--rate", round(1 / PERIOD), "--timer", timer]))
    return report()


def maskers(result):
    """Those with more than a stray sample, such as the profiler's own start."""
    return {masker["function"]: masker for masker in result["masked"] if masker["total"] > 3}


@pytest.mark.parametrize("kind", ["sample", "stacks"])
def test_each_masker_is_named_with_its_longest_section(kind):
    result = profile("masking", kind)
    found = maskers(result)
    assert list(found) == ["frequent", "rare"]
    for name, seconds, times in ("frequent", 0.5e-3, 200), ("rare", 3e-3, 1):
        assert found[name]["cause"] == "masking"
        assert found[name]["caller"] == ("masking" if kind == "stacks" else None)
        assert seconds - 2 * PERIOD < found[name]["longest"] < seconds + PERIOD / 10
        assert found[name]["total"] * PERIOD == pytest.approx(seconds * times, rel=0.1)
    said = warnings(result)["late-samples"]
    assert "held up by frequent" in said and "no priority of the timer helps" in said
    assert re.search(r"^Masked +Longest +By\n.*frequent.*\n.* ms +rare", fwprof("report").stdout,
                     re.M)
    assert maskers(report("profile.fwprof", "profile.fwprof"))["rare"]["longest"] == (
        found["rare"]["longest"])


def test_every_view_hangs_masked_time_below_the_masker():
    result = profile("masking")
    masked = maskers(result)["frequent"]["total"]
    assert masked == sum(weight for stack, weight in stacks("profile.fwprof").items()
                         if stack[-2:] == ("frequent", "[masked]"))
    total = column(result, "total")["frequent"]
    assert masked <= total < 1.1 * masked and column(result).get("frequent", 0) < 0.02 * masked
    for form in "pprof", "callgrind", "html":
        fwprof("export", "--format", form, "-o", form)
    assert pprof_top("pprof", "-noinlines")[1]["frequent"] == total
    assert callgrind_costs("callgrind", inclusive=True)["frequent"] == total
    assert "held up by frequent" in Path("html").read_text()
    assert re.search(r"(9\d|100)\.\d+%.*\n?.*(cpsie|})", fwprof("annotate", "frequent").stdout)


def test_a_priority_mask_gets_its_own_advice():
    result = profile("by_priority", timer="systick")
    [masker] = maskers(result).values()
    assert (masker["function"], masker["caller"]) == ("leave_critical", "by_priority")
    assert masker["cause"] == "priority"
    assert "a priority above the mask" in warnings(result)["late-samples"]


def test_the_code_that_a_handler_interrupted_is_not_blamed():
    result = profile("by_handler")
    [masker] = maskers(result).values()
    assert (masker["function"], masker["cause"]) == (None, "handler")
    assert stacks("profile.fwprof")["[masked]",] >= masker["total"]
    assert "a higher priority than every handler" in warnings(result)["late-samples"]
    # Stacks at this rate take time from the program, and none from the handler.
    result = profile("by_handler", "sample")
    assert shares(result)["[masked]"] == pytest.approx(0.2, abs=share_margin(0.2, result["total"]))
