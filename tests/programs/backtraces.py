"""Runs inside GDB: stops once at each address in stops.json, and writes what GDB sees there."""

import json
from pathlib import Path

import gdb

REGISTERS = [*(f"r{number}" for number in range(13)), "sp", "lr", "pc"]


def describe(top):
    frame = gdb.newest_frame()
    registers = {name: int(frame.read_register(name)) & 0xffffffff for name in REGISTERS}
    stack = gdb.selected_inferior().read_memory(registers["sp"], top - registers["sp"])
    frames = []
    while frame:
        # GDB also makes frames up for inlined functions and for tail calls.
        if frame.type() == gdb.NORMAL_FRAME:
            frames.append(frame.pc())
        frame = frame.older()
    return {"registers": registers, "stack": bytes(stack).hex(), "frames": frames}


def main():
    plan = json.loads(Path("stops.json").read_text())
    gdb.execute("set breakpoint always-inserted on")
    gdb.execute("tbreak *main")
    gdb.execute("continue")
    for address in plan["addresses"]:
        gdb.Breakpoint(f"*{address}", temporary=True, internal=True)
    stops = []
    for _ in range(plan["count"]):
        gdb.execute("continue", to_string=True)
        stops.append(describe(plan["top"]))
    Path("backtraces.json").write_text(json.dumps(stops))


main()
