"""MariaDB's own programs, on the server that `.ci/servers` starts."""

import os
import subprocess
from urllib.parse import urlsplit


def run(program: str, server: str, arguments: list[str], text: str = "") -> str:
    url = urlsplit(server)
    address = [f"--host={url.hostname}", f"--port={url.port}", f"--user={url.username}"]
    secret = {**os.environ, "MYSQL_PWD": url.password or ""}
    command = [program, "--no-defaults", *address, *arguments]
    return subprocess.check_output(command, input=text, text=True, env=secret)


def client(server: str, sql: str) -> str:
    return run("mariadb", server, ["--local-infile", "--batch", "-N"], sql)
