"""A driver's last step, in a process that is killed in the middle of it."""

import os
import subprocess
import sys
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import urlsplit

COMMIT = """
import sys
from zstore import _monitor, _native
settings, request, plan, *parts = sys.argv[1:]
_native.Split(_native.Call(settings, _monitor.Monitor(False)), request).commit(plan, parts)
"""


def commit_and_die(arguments: list[str], requests: int) -> int:
    """The bucket serves that many requests, but the last answer is lost. Returns the exit code."""
    bucket, served = urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc, 0

    class Relay(BaseHTTPRequestHandler):
        def relay(self) -> None:
            nonlocal served
            if (served := served + 1) > requests:
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection = HTTPConnection(bucket)
            connection.request(self.command, self.path, body, dict(self.headers))
            answer = connection.getresponse()
            body = answer.read()
            connection.close()
            if served == requests:
                driver.kill()
                return
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in ("connection", "transfer-encoding"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = relay

    with HTTPServer(("127.0.0.1", 0), Relay) as server:
        environment = os.environ | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        driver = subprocess.Popen([sys.executable, "-c", COMMIT, *arguments], env=environment)
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            return driver.wait(60)
        finally:
            driver.kill()
            server.shutdown()
