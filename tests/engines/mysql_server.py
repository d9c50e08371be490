"""A real MySQL server on loopback, since `.ci/servers` has only MariaDB."""

import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getuser
from pathlib import Path


@contextmanager
def started(mysqld: Path, folder: Path) -> Iterator[str]:
    """Gives an administrator's URL."""
    password, setup, log = secrets.token_hex(12), folder / "setup.sql", folder / "mysqld.log"
    setup.write_text(
        f"CREATE USER tester@'127.0.0.1' IDENTIFIED BY '{password}';\n"
        "GRANT ALL ON *.* TO tester@'127.0.0.1';\n"
        f"ALTER USER root@localhost IDENTIFIED BY '{password}';\n"
    )
    server = [str(mysqld), "--no-defaults", f"--user={getuser()}", f"--datadir={folder}/mysqld"]
    server += [f"--log-error={log}", "--innodb-flush-log-at-trx-commit=0"]
    subprocess.run([*server, "--initialize-insecure"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    server += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/mysqld.sock"]
    server += [f"--init-file={setup}", "--skip-name-resolve", "--local-infile", "--loose-mysqlx=0"]
    with subprocess.Popen(server) as process:
        try:
            while f"port: {port}" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"mysql://tester:{password}@127.0.0.1:{port}"
        finally:
            process.kill()
