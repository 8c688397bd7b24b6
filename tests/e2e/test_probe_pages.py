"""The commands of the pages on probes, SWO and address lists, run on the simulated chip."""

import shlex
import shutil
from pathlib import Path

from support.fwprof import ROOT, free_port, fwprof, report
from support.image import symbol_address
from support.sim import Chip, OpenOcd, usb_environment, workload


def commands(page, *replacements):
    shutil.copy(workload(), "app.elf")
    text = (ROOT / "docs" / "reference" / page).read_text().replace("\\\n", "")
    for old, new in [("--duration 10", "--samples 50"), *replacements]:
        text = text.replace(old, new)
    return [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("$ ")]


def run_all(lines, **options):
    assert {words[0] for words in lines} == {"fwprof"}
    for words in lines:
        fwprof(*words[1:], **options)
    return report()


def test_cmsis_dap():
    with Chip(workload()) as chip:
        assert run_all(commands("cmsis-dap.md"), env=usb_environment(chip.usb()))["total"] == 50


def test_swo():
    port = (":3344", f":{free_port()}")
    server = next(words for words in commands("swo.md", port) if words[0] == "openocd")
    orders = [word for word in server if word.startswith("stm32f4x.tpiu")]
    setup = ["tpiu create stm32f4x.tpiu -dap sim.dap -ap-num 0 -baseaddr 0xe0040000"]
    with Chip(workload()) as chip, OpenOcd(chip, setup=setup, commands=orders) as openocd:
        result = run_all(commands("swo.md", port, (":6666", openocd.tcl_address))[-1:])
    assert (result["method"], result["total"]) == ("swo", 50)


def test_addresses():
    Path("pcs.txt").write_text(f"{symbol_address(workload(), 'ten'):#x}\n" * 100)
    Path("tasks.csv").write_text(f"2,{symbol_address(workload(), 'ten'):#x},70\n")
    result = run_all(commands("imports.md"))
    assert report("tasks.fwprof")["total"] == 70
    assert (result["rows"][0]["name"], result["seconds"]) == ("ten", 0.5)
