"""At every instruction of a program, the unwinder gives the calls that are really in progress."""

import pytest

from support.boards import gdb_stub
from support.fwprof import build_firmware
from support.image import address_of, functions, names_of, symbols, tool, unwind
from support.process import output_of
from support.stepping import Stub

# It returns to a case of its caller's switch, and not to where it was called from.
SWITCH_HELPER = "__gnu_thumb1_case_uqi"
BUILDS = [
    ("mps2-an385", []), ("mps2-an386", ["-O0"]), ("microbit", []), ("microbit", ["-Os"]),
    ("versatilepb", []), ("versatilepb", ["-mthumb"]), ("virt-a15", []), ("virt-rv32", []),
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
    switcher = known.get(SWITCH_HELPER, ())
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
            if pending and (now == pending[-1] or pc in switcher and now not in switcher):
                pending.pop()
            elif not 0 < now - pc <= 2 and (stub.layout.link or registers[stub.layout.sp] < sp):
                # A call is a jump that leaves the address after itself where returns look.
                links = [return_address(stub, registers), registers.get("t0", 0)]
                pending += [link for link in links if 0 < link - pc <= 8 and now in entries][:1]
    return stops, truths


@pytest.mark.parametrize("board", ["mps2-an385", "malta"])
def test_the_calls_of_mcount_invent_no_frame(board):
    elf = build_firmware("frames.c", board=board, options=["--runtime"], flags=["-pg"])
    stops, truths = trace(board, elf)
    names = names_of(elf, [truth[0] for truth in truths])
    short = set()
    for (end, found), truth, name in zip(unwind(elf, stops), truths, names):
        if len(found) < len(truth) and end != "complete":
            truth = truth[:len(found)]
            short |= {truth[0]} if name == "leaf" else set()
        assert found[:len(truth)] == truth, name
    # The call of mcount itself, and its delay slot.
    assert 1 <= len(short) <= 2


@pytest.mark.parametrize("board, flags", BUILDS, ids=lambda value: "".join(value))
def test_every_instruction(board, flags, tmp_path):
    elf = build_firmware("frames.c", board=board, flags=flags)
    stops, truths = trace(board, elf)
    assert len(stops) > 400 and max(map(len, truths)) >= 5

    bare = tmp_path / "bare.elf"
    output_of(tool(board, "objcopy"), "--strip-debug", "-R", ".eh_frame", elf, bare)
    switcher = functions(elf).get(SWITCH_HELPER, ())
    for image in elf, bare:
        short = set()
        for (end, found), truth in zip(unwind(image, stops), truths):
            if truth[0] in switcher and names_of(elf, found[1:2]) == ["with_switch"]:
                found[1] = truth[1]
            if len(found) < len(truth) and end != "complete":
                short.add(hex(truth[0]))
                truth = truth[:len(found)]
            assert list(map(hex, found[:len(truth)])) == list(map(hex, truth)), image
        # Between a conditional pop and its return, only the flags know where the frame is.
        allowed = 2 if board == "versatilepb" else 0
        # With RISC-V's saving helpers and no tables, only the way to a return shows a frame's size.
        assert len(short) <= allowed or (image == bare and "-msave-restore" in flags), image

    if board == "ppce500":
        # Its prologues and epilogues use r0 and r11, which a timer sample does not carry.
        sampled = [({name: registers[name] for name in ("pc", "lr", "r1", "r31")}, memory)
                   for registers, memory in stops]
        assert unwind(elf, sampled) == unwind(elf, stops)
