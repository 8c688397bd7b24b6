"""At every instruction of a program, the unwinder gives the calls that are really in progress."""

import pytest

from support.boards import gdb_stub
from support.fwprof import build_firmware
from support.image import address_of, functions, output_of, resolve, symbols, tool, unwind
from support.stepping import Stub

BUILDS = [
    ("mps2-an385", []), ("mps2-an386", ["-O0"]), ("microbit", []), ("microbit", ["-Os"]),
    ("versatilepb", []), ("versatilepb", ["-mthumb"]), ("virt-rv32", []),
    ("virt-rv32", ["-Os", "-msave-restore"]), ("virt-rv64", []), ("ppce500", []), ("malta", []),
    ("mcf5208evb", []), ("r2d", ["-fdelayed-branch"]),
]


def return_address(stub, registers):
    """Just after a call or a jump to a function."""
    layout = stub.layout
    if layout.link:
        return registers[layout.link] & ~1
    sp = registers[layout.sp]
    return int.from_bytes(stub.read(sp, sp + layout.size), layout.order)


def trace(board, elf):
    """Steps from main to `finished`. Gives each stop, and the return addresses pending there."""
    known = functions(elf)
    entries = {value & ~1 for name, value, _ in symbols(elf) if name[0] not in "$."}
    stops, truths, pending = [], [], []
    with gdb_stub(board, elf, "-S") as address, Stub(address, board) as stub:
        stub.run_to(known["main"].start)
        registers = stub.registers()
        top = min(registers[stub.layout.sp] + 16, address_of(elf, "board_stack_top"))
        while (pc := registers["pc"]) != known["finished"].start:
            sp = registers[stub.layout.sp]
            stops.append((registers, {sp: stub.read(sp, top)}))
            truths.append([pc, *(at - 1 for at in reversed(pending))])
            stub.step()
            registers = stub.registers()
            now = registers["pc"]
            if pending and now == pending[-1]:
                pending.pop()
            elif not 0 < now - pc <= 2 and (stub.layout.link or registers[stub.layout.sp] < sp):
                # A call is a jump that leaves the address after itself where returns look.
                links = [return_address(stub, registers), registers.get("t0", 0)]
                pending += [link for link in links if 0 < link - pc <= 8 and now in entries][:1]
    return stops, truths


@pytest.mark.parametrize("board, flags", BUILDS, ids=lambda value: "".join(value))
def test_every_instruction(board, flags, tmp_path):
    elf = build_firmware("frames.c", board=board, flags=flags)
    stops, truths = trace(board, elf)
    assert len(stops) > 400 and max(map(len, truths)) >= 5

    bare = tmp_path / "bare.elf"
    output_of(tool(board, "objcopy"), "--strip-debug", "-R", ".eh_frame", elf, bare)
    for image in elf, bare:
        wrong, short = [], []
        for (end, found), truth in zip(unwind(image, stops), truths):
            if found[:len(truth)] != truth:
                cut = found == truth[:len(found)] and end != "complete"
                (short if cut else wrong).append(f"{truth[0]:x} {resolve(elf, truth[:1])[0][-1][0]} {end} {list(map(hex,found))}/{list(map(hex,truth))}")
        assert not wrong, f"{image}: {wrong}"
        assert not short, f"{image}: {len(short)}/{len(stops)} {short}"
