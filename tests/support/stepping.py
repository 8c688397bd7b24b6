"""Single-steps a guest through QEMU's GDB stub, with no help from fwprof."""

import socket
from contextlib import contextmanager
from dataclasses import dataclass

from support.gdb_proxy import TOKEN, packet
from support.recording import tcp_server


@dataclass
class Layout:
    """Where the registers are in a `g` reply, and what they mean."""
    offsets: dict
    sp: str
    link: str | None
    order: str = "little"
    size: int = 4


def in_order(names, size=4):
    return {name: index * size for index, name in enumerate(names)}


def numbered(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


RISCV = ("zero ra sp gp tp t0 t1 t2 fp s1".split() + numbered("a", 8) + numbered("s", 12)[2:]
         + numbered("t", 7)[3:] + ["pc"])
ARM = Layout(in_order([*numbered("r", 13), "sp", "lr", "pc"]), "sp", "lr")
LAYOUTS = {
    "virt-rv32": Layout(in_order(RISCV), "sp", "ra"),
    "virt-rv64": Layout(in_order(RISCV, 8), "sp", "ra", size=8),
    "ppce500": Layout(in_order(numbered("r", 32)) | {"pc": 384, "lr": 396}, "r1", "lr", "big"),
    "malta": Layout(in_order(numbered("r", 32)) | {"pc": 148}, "r29", "r31", "big"),
    "mcf5208evb": Layout(in_order([*numbered("d", 8), *numbered("a", 6), "fp", "sp"]) | {"pc": 68},
                         "sp", None, "big"),
    "r2d": Layout(in_order([*numbered("r", 16), "pc", "pr"]), "r15", "pr"),
}


class Stub:
    def __init__(self, address, board):
        host, port = address.split(":")
        self.layout = LAYOUTS.get(board, ARM)
        self.socket = socket.create_connection((host, int(port)), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.received = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def request(self, text):
        self.socket.sendall(f"${text}#{sum(text.encode()) % 256:02x}".encode())
        while b"#" not in self.received[:-2]:
            data = self.socket.recv(8192)
            assert data, "QEMU closed the connection"
            self.received += data
        reply, _, rest = self.received.partition(b"#")
        self.received = rest[2:]
        return reply.partition(b"$")[2].decode()

    def run_to(self, address):
        assert self.request(f"Z0,{address:x},2") == "OK"
        assert self.request("c").startswith("T05")
        self.request(f"z0,{address:x},2")

    def step(self):
        assert self.request("s").startswith("T05")

    def registers(self):
        data, layout = bytes.fromhex(self.request("g")), self.layout
        return {name: int.from_bytes(data[at:at + layout.size], layout.order)
                for name, at in layout.offsets.items()}

    def read(self, start, end):
        return b"".join(bytes.fromhex(self.request(f"m{at:x},{min(end - at, 2000):x}"))
                        for at in range(start, end, 2000))


@contextmanager
def stepping_server(stub, steps=lambda: 1):
    """A GDB server under which the guest runs `steps()` instructions between any two stops.

    QEMU itself stops only between blocks. Gives the address.
    """
    def serve(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        pending = b""
        while data := connection.recv(4096):
            pending += data
            while token := TOKEN.match(pending):
                pending = pending[token.end():]
                if token[0] == b"\x03":
                    for _ in range(steps()):
                        stub.step()
                    connection.sendall(packet(b"T02"))
                elif token[1] in (b"c", b"D"):
                    connection.sendall(b"+" + packet(b"OK") * (token[1] == b"D"))
                elif token[1] is not None:
                    connection.sendall(b"+" + packet(stub.request(token[1].decode()).encode()))

    assert stub.request("Qqemu.sstep=1") == "OK"  # Interrupts and timers go on.
    with tcp_server(serve) as address:
        yield address
