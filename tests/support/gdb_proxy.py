"""Stands between fwprof and QEMU's GDB stub, and makes the stub behave as other servers may.

A subclass overrides `request`, `reply` or `frame`. The proxy keeps each side's acknowledgements.
"""

import os
import re
import select
import socket
import threading
import tty

TOKEN = re.compile(rb"[-+\x03]|\$([^#]*)#(..)", re.DOTALL)


def packet(payload):
    return b"$%s#%02x" % (payload, sum(payload) % 256)


def with_runs(payload):
    """Run-length encoding, which may not use the lengths that are written as # and $."""
    def encode(run):
        repeats = len(run[0]) - 1
        spare = repeats - 5 if repeats in (6, 7) else 0
        return run[1] + b"*" + bytes([repeats - spare + 29]) + run[1] * spare

    return re.sub(rb"([^}])\1{3,97}", encode, payload, flags=re.DOTALL)


class GdbProxy:
    def __init__(self, upstream, serial=False):
        host, port = upstream.split(":")
        self.upstream = (host, int(port))
        self.requests = []
        self.last_sent = b""
        self.acks = True
        self.failure = None
        self.wake, self.waker = socket.socketpair()
        if serial:
            self.listener = None
            self.client, self.device = os.openpty()
            tty.setraw(self.device)
            self.address = os.ttyname(self.device)
        else:
            self.listener = socket.create_server(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self._run)

    def request(self, payload):
        """Gives an answer of the proxy's own, or None to pass the request on."""

    def reply(self, payload):
        """Gives the packets that take the place of one from the stub."""
        return [payload]

    def frame(self, payload):
        """The bytes on the wire for a packet's first sending."""
        return packet(payload)

    def accepts(self, payload):
        """False to answer a request with a negative acknowledgement."""
        return True

    def interrupts_the_stub(self):
        """False to drop an interrupt."""
        return True

    def send(self, payload):
        self.last_sent = packet(payload)
        os.write(self.client, self.frame(payload))

    def _from_client(self, token):
        payload = token[1]
        if token[0] == b"\x03":
            self.server.sendall(token[0] * self.interrupts_the_stub())
        elif token[0] == b"-":
            os.write(self.client, self.last_sent)
        elif token[0] == b"+":
            assert self.acks or self.requests[-1] == b"QStartNoAckMode"
        elif not self.accepts(payload):
            os.write(self.client, b"-")
        else:
            assert packet(payload) == token[0]
            self.requests.append(payload)
            os.write(self.client, b"+" if self.acks else b"")
            answer = self.request(payload)
            if answer is None:
                self.server.sendall(token[0])
            else:
                self.send(answer)

    def _from_server(self, token):
        # The stub needs no acknowledgements, and would take a late one as an interrupt.
        for payload in self.reply(token[1]) if token[1] is not None else []:
            self.send(payload)

    def _relay(self):
        handlers = {self.client: self._from_client, self.server.fileno(): self._from_server}
        pending = dict.fromkeys(handlers, b"")
        while self.wake not in (ready := select.select([*handlers, self.wake], [], [])[0]):
            for source in ready:
                if not (data := os.read(source, 65536)):
                    return
                pending[source] += data
                while token := TOKEN.match(pending[source]):
                    pending[source] = pending[source][token.end():]
                    handlers[source](token)

    def _run(self):
        if self.listener:
            if self.wake in select.select([self.listener, self.wake], [], [])[0]:
                return
            connection = self.listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.client = connection.detach()
        try:
            with socket.create_connection(self.upstream) as self.server:
                self.server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._relay()
        except ConnectionError:
            pass
        except Exception as failure:
            self.failure = failure
        finally:
            os.close(self.client)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.waker.close()
        self.thread.join()
        self.wake.close()
        if self.listener:
            self.listener.close()
        else:
            os.close(self.device)
        if self.failure:
            raise self.failure
