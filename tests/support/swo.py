"""Makes SWO traffic from the Arm specifications, and has sigrok-cli decode it."""

import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

SLEEP = b"\x15\x00"
OVERFLOW = b"\x70"
DEMCR, DWT_CTRL = 0xe000edfc, 0xe0001000
ITM_TER, ITM_TCR, ITM_LAR = 0xe0000e00, 0xe0000e80, 0xe0000fb0
TPIU_ACPR, TPIU_SPPR, TPIU_FFCR = 0xe0040010, 0xe00400f0, 0xe0040304


def start_tracing(chip, prescaler=3, dwt_control=0x1001 | 10 << 1, itm_control=0x10009):
    """As firmware or a debugger's script would."""
    for address, value in [(DEMCR, 1 << 24), (TPIU_ACPR, prescaler), (TPIU_SPPR, 2),
                           (ITM_LAR, 0xc5acce55), (ITM_TCR, itm_control), (ITM_TER, 1),
                           (DWT_CTRL, dwt_control)]:
        chip.write_word(address, value)


def pc_packet(address):
    return struct.pack("<BI", 0x17, address)


def exception_packet(action, number):
    return struct.pack("<BH", 0x0e, ["enter", "exit", "return"].index(action) + 1 << 12 | number)


def time_packet(ticks, late=False):
    """A local timestamp, in the shortest form."""
    if 0 < ticks < 7 and not late:
        return bytes([ticks << 4])
    groups = [ticks >> shift & 0x7f for shift in range(0, max(ticks.bit_length(), 1), 7)]
    return bytes([0xd0 if late else 0xc0, *(group | 0x80 for group in groups[:-1]), groups[-1]])


def other_packet(random):
    """Any packet that is no sample; some hold what looks like one."""
    def chain(most):
        return bytes([*(random.randrange(0x80, 0x100) for _ in range(random.randrange(most))),
                      random.randrange(0x80)])

    return random.choice([
        b"\x09\x17", b"\x12\x15\x00", b"\xfb" + random.randbytes(4),  # Stimulus ports
        b"\x47\x14\x02\x00\x08", b"\x4e\x17\x70", b"\x8f" + random.randbytes(4),  # Watchpoints
        b"\x05\x20", b"\x30", b"\xc0" + chain(4), b"\x94" + chain(4), b"\xb4" + chain(4),
        b"\x08", bytes(5) + b"\x80"])


def frames(tagged, random=None, sync_every=0):
    """TPIU frames for (stream, byte) pairs. With `random`, IDs are repeated and padding added."""
    queue = list(reversed(tagged))
    result, stream, count = bytearray(), None, 0
    while queue:
        if sync_every and count % sync_every == 0:
            result += b"\xff\xff\xff\x7f"
        count += 1
        frame = bytearray(16)
        if count % 4 == 0:
            stream = None
        for at in range(0, 15, 2):
            if random and random.random() < 0.03:
                queue.append((0, 0))
            queue[:0] = [(0, 0)] * (2 - len(queue)) if any(tag for tag, _ in queue[:2]) else []
            first, second = (queue[-1], queue[-2]) if len(queue) > 1 else ((0, 0), (0, 0))
            flag, odd = 0, second[1]
            if first[0] != stream:
                stream = first[0]
                frame[at], odd, taken = stream << 1 | 1, first[1], int(at < 14)
            elif second[0] != stream and at < 14:
                stream = second[0]
                frame[at], flag, odd, taken = stream << 1 | 1, 1, first[1], 1
            else:
                frame[at], flag, taken = first[1] & 0xfe, first[1] & 1, 1 + (at < 14)
            del queue[max(len(queue) - taken, 0):]
            frame[15] |= flag << at // 2
            if at < 14:
                frame[at + 1] = odd
        result += frame
        if not any(tag for tag, _ in queue[:2]) and len(queue) <= 2:
            break
    return bytes(result)


def sigrok(data, framed, annotations):
    """What sigrok-cli makes of the waveform of a UART that sends these bytes."""
    levels = [1] * 8
    for byte in data:
        levels += [0, *(byte >> bit & 1 for bit in range(8)), 1]
    Path("waveform.bin").write_bytes(bytes(level for level in levels + [1] * 8 for _ in range(3)))
    decoders = "uart:rx=0:baudrate=1000000," + ("arm_tpiu:stream=1," if framed else "") + "arm_itm"
    return subprocess.check_output(
        ["sigrok-cli", "-i", "waveform.bin", "-I", "binary:numchannels=1:samplerate=3000000",
         "-P", decoders, "-A", f"arm_itm={annotations}"], text=True)


def sigrok_samples(data, framed):
    """The count at each PC."""
    output = sigrok(data, framed, "dwt_pc")
    return Counter(int(text, 16) for text in re.findall(r"PC: (0x\w+)", output))
