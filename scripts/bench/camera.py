"""Starts the daemon on a network camera of our own, on loopback, and watches it from outside."""

import itertools
import os
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PART = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"


@contextmanager
def serve(frames: list[bytes], per_second: int) -> Iterator[str]:
    """Loops JPEG frames as HTTP MJPEG, and gives the address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            with suppress(ConnectionError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
                for frame in itertools.cycle(frames):
                    self.wfile.write(PART % (len(frame), frame))
                    time.sleep(1 / per_second)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def start(command: list[str], scratch: Path) -> Iterator[tuple[subprocess.Popen[bytes], float]]:
    """Gives the running daemon, and the seconds until it reported ready as it would to systemd."""
    address = scratch / "notify"
    address.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify, open(scratch / "daemon.log", "wb") as log:
        notify.bind(str(address))
        notify.settimeout(30)
        began = time.monotonic()
        environment = {**os.environ, "NOTIFY_SOCKET": str(address)}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log) as daemon:
            try:
                while b"READY=1" not in notify.recv(4096):
                    pass
                yield daemon, time.monotonic() - began
            except TimeoutError:
                raise SystemExit(f"the daemon did not get that far:\n{Path(log.name).read_text()}") from None
            finally:
                daemon.terminate()


def pss_megabytes(pid: int) -> float:
    """The proportional set size of a process and its descendants."""
    process = Path("/proc", str(pid))
    own = next(line for line in (process / "smaps_rollup").read_text().splitlines() if line.startswith("Pss:"))
    children = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True, check=False).stdout.split()
    return int(own.split()[1]) * 1024 / 1e6 + sum(pss_megabytes(int(child)) for child in children)
