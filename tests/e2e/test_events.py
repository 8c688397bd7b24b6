"""Timed events from the runtime, on every board and transport."""

import pytest

from support.boards import TESTED_BOARDS, SIMULATED
from support.emulation import run
from support.events import script, timed
from support.fwprof import build_firmware, report, warnings


def scripted(board="mps2-an385", *options, flags=()):
    return build_firmware("events/script.c", board=board, profile="trace", options=options,
                          flags=flags)


@pytest.mark.parametrize("board", [board for board in TESTED_BOARDS if board != SIMULATED])
def test_every_port_records_every_kind_in_order(board):
    run(scripted(board), board=board)
    capture = timed()
    assert capture.sequence() == script()
    assert not {"dropped-events", "event-clock"} & set(warnings(report()))
