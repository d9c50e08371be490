"""The MinIO of `.ci/servers`, behind a proxy on loopback that delays and counts each request."""

import http.client
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from harness import timed

DELAY_SECONDS = 0.02
# The proxy has a process of its own, since deltalake holds the GIL during some requests.
PROCESSES = multiprocessing.get_context("fork")


@dataclass
class Cost:
    seconds: float
    requests: int
    sent_mb: float
    fetched_mb: float

    def __str__(self) -> str:
        traffic = f"{self.sent_mb:8.2f} MB up  {self.fetched_mb:8.2f} MB down"
        return f"{self.seconds:7.3f} s  {self.requests:5} requests  {traffic}"


class Proxy(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        # Requests, bytes sent and bytes fetched.
        self.port, self.counts = port, PROCESSES.Array("q", 3)

    def measure(self, work: Callable[[], object]) -> Cost:
        self.counts[:] = [0, 0, 0]
        seconds = timed(work)
        requests, sent, fetched = self.counts[:]
        return Cost(seconds, requests, sent / 1e6, fetched / 1e6)


class Relay(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Proxy

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(DELAY_SECONDS)
        # A connection for each request, since MinIO hangs up after a condition that fails.
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.port)) as minio:
            # The signature covers the Host header, so that is passed on too.
            minio.request(self.command, self.path, body or None, dict(self.headers))
            reply = minio.getresponse()
            answer = reply.read()
        with self.server.counts.get_lock():
            for at, count in enumerate([1, len(body), len(answer)]):
                self.server.counts[at] += count
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        if reply.getheader("Content-Length") is None:
            self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def delayed(server: str) -> Iterator[Proxy]:
    """Points this process's AWS_* variables at the proxy, and at nothing else."""
    url, before = urlsplit(server), dict(os.environ)
    assert url.hostname == "127.0.0.1" and url.port and url.username and url.password
    with Proxy(url.port) as proxy:
        for name in before:
            if name.startswith("AWS_") or name.upper().endswith("_PROXY"):
                del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{proxy.server_port}",
            AWS_ACCESS_KEY_ID=url.username,
            AWS_SECRET_ACCESS_KEY=url.password,
            AWS_REGION="us-east-1",
            AWS_ALLOW_HTTP="true",
            AWS_EC2_METADATA_DISABLED="true",
        )
        process = PROCESSES.Process(target=proxy.serve_forever, daemon=True)
        process.start()
        try:
            yield proxy
        finally:
            process.kill()
            process.join()
            os.environ.clear()
            os.environ.update(before)
