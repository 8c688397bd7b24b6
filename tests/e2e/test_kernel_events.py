"""The events of each kernel's adapter, on stand-ins that call its hooks as the kernel does."""

import json
import re

import pytest

from support.emulation import run
from support.events import timed
from support.fwprof import FIRMWARE, ROOT, build_firmware, fwprof, report

RUNTIME = ROOT / "runtime"
PORT = f"-I{RUNTIME}/port/cortex-m"
WAITS = [("mutex", "settings", "storage"), ("semaphore", "samples", None), ("queue", "mail", None),
         ("delay", None, None), ("notification", "flags", None)]
SUSPENDED = ("block", "suspended", None, None)


def story(idle="IDLE"):
    """What tests/firmware/adapters/play.h tells."""
    events = [("ready", name) for name in [idle, "storage", "control"] if name]
    for wait in WAITS:
        events += [("switch", "control"), ("block", *wait), ("switch", "storage"),
                   ("ready", "control")]
    return events + [("switch", "control"), SUSPENDED, SUSPENDED, ("switch", idle),
                     ("ready", "update"), ("switch", "update")]


def adapter(name, *flags):
    run(build_firmware(f"adapters/{name}_hooks.c", RUNTIME / "os" / f"{name}.c",
                       options=["--runtime"],
                       flags=[f"-I{FIRMWARE}/adapters", PORT, "-DHOOKS", *flags]))


def recorded():
    events = timed().sequence()
    return events[[event[0] for event in events].index("ready"):]


def assert_inversion(urgent, holder):
    result = json.loads(fwprof("latency", "--worst", "control", "--json").stdout)
    text = " ".join(result["stories"][0]["lines"])
    assert re.search(rf"inversion: control \(priority {urgent}\).* storage \(priority {holder}\)",
                     text)
    # Samples and events know a task as the same one.
    assert re.search(r"storage: .*work", text)
    names = [row["name"] for row in report("--by", "task")["rows"]]
    assert names.count("storage") == names.count("update") == 1


@pytest.mark.parametrize("flags, inner", [
    ([], []),
    (["-DtskKERNEL_VERSION_MINOR=0", "-DWRAPPED"], [("enter", 17), ("exit", 17)]),
], ids=["trace-hooks", "10.0-with-every-interrupt"])
def test_freertos(flags, inner):
    adapter("freertos", *flags)
    assert recorded() == [*story(), ("enter", 16), *inner, ("mark", "still inside"), ("exit", 16)]
    assert_inversion(3, 1)


def test_threadx():
    adapter("threadx")
    assert recorded() == story(idle=None)
    assert_inversion(7, 9)


def test_zephyr():
    module = ROOT / "zephyr"
    run(build_firmware(
        "sdks/zephyr/hooks.c", *(module / name for name in ["start.c", "threads.c", "events.c"]),
        options=["--runtime"],
        flags=[f"-I{module}/hooks", f"-I{FIRMWARE}/sdks/zephyr", f"-I{RUNTIME}/timers", PORT,
               *(f"-DCONFIG_FWPROF_{name}" for name in ["RTT", "EVENTS", "INTERRUPTS"])]),
        "--duration", 0.1)
    assert recorded() == story()
    assert_inversion(7, 9)
