"""Makes the packaged OpenOCD 0.12 behave as later ones do, in the ways that matter to fwprof.

docs/silicon.md lists the real ones on which the same tests have run.
"""

import select
import socket
import threading
from contextlib import contextmanager

from support.recording import tcp_server

# Since December 2023 a timed batch goes on past 10,000 samples, so on a fast probe its bins fill.
LARGE_BATCHES = """
rename profile stock_profile
proc profile {seconds args} {
    if {$seconds > 0} {error {this batch could fill a bin}}
    stock_profile $seconds {*}$args
}"""

# Since May 2026 there is an exact histogram for each cluster of addresses, and no file for none.
# With no range, this one has the samples in the first 2 KB of flash.
SPARSE_HISTOGRAMS = """
rename profile stock_profile
proc slurp {path} {set file [open $path rb]; set data [$file read]; $file close; return $data}
proc profile {seconds path args} {
    lappend ::ranges [llength $args]
    stock_profile $seconds $path {*}[expr {$args ne {} ? $args : {0x8000000 0x8000800}}]
    set data [slurp $path]
    if {[string trim [string byterange $data 53 end] \\0] eq {}} {set data {}}
    set file [open $path wb]; $file puts -nonewline $data; $file close
}"""

WRAPPER = (b"if {[catch -exit {%s} ::answer] == 6} {return -code exit closing}; "
           b"set ::answer")


def _messages(connection):
    pending = b""
    while data := connection.recv(65536):
        *whole, pending = (pending + data).split(b"\x1a")
        yield from whole


def _receive_reply(server):
    """A reply of fwprof's procedures gives its size, because it may hold the byte that ends it."""
    reply = b""
    while chunk := server.recv(65536):
        reply += chunk
        head, _, rest = reply.partition(b"\n")
        size = int(head.split()[3]) if head.startswith(b"fwprof ") and rest else 0
        if reply.endswith(b"\x1a") and (not size or len(rest) > size):
            break
    return reply


@contextmanager
def closing_on_exit(openocd):
    """A Tcl port like those since March 2026, where the code `exit` ends the connection."""
    def relay(client):
        with client, socket.create_connection(("127.0.0.1", openocd.tcl_port)) as server:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for message in _messages(client):
                server.sendall(WRAPPER % message + b"\x1a")
                reply = _receive_reply(server)
                if reply == b"closing\x1a":
                    return client.sendall(b"\x1a")
                client.sendall(reply)

    def serve():
        try:
            while True:
                relay(listener.accept()[0])
        except OSError:
            pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def newer_gdb_port(openocd, crossings):
    """It sends no greeting. Its first interrupt crosses a breakpoint, and acts after the next `c`.

    Each such interrupt is added to `crossings`.
    """
    def relay(client):
        with socket.create_connection(("127.0.0.1", openocd.gdb_port)) as server:
            assert server.recv(1) == b"+"
            kept = False
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is server:
                    client.sendall(data)
                elif data == b"\x03" and not crossings:
                    crossings.append(kept := data)
                else:
                    server.sendall(data)
                    if kept and data.endswith(b"$c#63"):
                        server.sendall(kept)
                        kept = False

    return tcp_server(relay)
