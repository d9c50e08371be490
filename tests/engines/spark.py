"""One `spark-sql` process in local mode, on loopback, with Hive's metastore.

The command splits statements and substitutes variables by rules of its own, so each job goes
through it as a file. Inputs and results go through the tables' folders, which costs Spark nothing.
"""

import os
import re
import subprocess
from pathlib import Path

from engine import Stopped, quoted
from store import Store, read_parquet, write_parquet
from tables import Row

# The tables' times include one that this zone skips.
SESSION_ZONE = "America/New_York"
JAVA_ZONE = "Asia/Tokyo"
ENVIRONMENT = {
    "TZ": JAVA_ZONE,
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "localhost",
    "LC_ALL": "C.UTF-8",
}
SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.log.level": "OFF",
    "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "spark.sql.session.timeZone": SESSION_ZONE,
    # With so few rows, starting up and planning are all the work.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.shuffle.partitions": "1",
}
SHORTCUTS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


class Spark:
    has_nan = True

    def __init__(self, folder: Path) -> None:
        self.folder, self.warehouse = folder, folder / "spark-warehouse"
        self.with_input: set[str] = set()
        flags = [word for pair in SETTINGS.items() for word in ("--conf", "=".join(pair))]
        # The first job for this date gets it as a scheduler gives it. Later ones need SET.
        self.parameters = {"date": "2024-05-01", "max_deletes": ""}
        self.process = subprocess.Popen(
            [f"{os.environ['SPARK_HOME']}/bin/spark-sql", *flags, "-d", "date=2024-05-01"],
            cwd=folder,
            env={**os.environ, **ENVIRONMENT},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        self.take_shortcuts(True)

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def take_shortcuts(self, is_on: bool) -> None:
        """Without them, Spark plans and compiles as it does by default."""
        self.run("".join(f"SET {k}={v};" if is_on else f"RESET {k};" for k, v in SHORTCUTS.items()))

    def run(self, sql: str) -> None:
        """As `-f` does, `source` stops at the first error."""
        assert self.process.stdin and self.process.stdout
        (self.folder / "job.sql").write_text(f"{sql}\nSET job=finished;\n", encoding="utf-8")
        print("source job.sql;\nSET shell=ready;", file=self.process.stdin, flush=True)
        output = ""
        while "shell\tready" not in output:
            line = self.process.stdout.readline()
            assert line, f"spark-sql ended:\n{output}"
            output += line
        if "job\tfinished" not in output:
            # What follows an error's first line may repeat the plan, with all the job's messages.
            error = re.search(r"\[[A-Z_.]{8,}\] .*", output)
            raise Stopped(error[0] if error else output)

    def adopt(self, store: Store) -> None:
        name = quoted(store.table.name)
        self.run(f"CREATE TABLE {name} USING parquet AS SELECT * FROM parquet.`{store.export()}`;")

    def job(
        self, store: Store, rows: list[Row], time: str, is_snapshot: bool, max_deletes: str = ""
    ) -> str:
        """Fills the input. Returns the script, after its parameters."""
        name, script = f"{store.table.name}_input", store.script("spark", is_snapshot)
        if name not in self.with_input:
            self.with_input.add(name)
            self.run(script[: script.index(";\n") + 1])
        write_parquet(self.warehouse / name / "day.parquet", store.table, rows)
        parameters = {"date": time, "max_deletes": max_deletes}
        changed = parameters.items() - self.parameters.items()
        lines = [f"SET {k}={v};" if v else f"RESET {k};" for k, v in changed]
        self.parameters = parameters
        return "\n".join([f"REFRESH TABLE {name};", *lines, script])

    def load(
        self, store: Store, rows: list[Row], time: str, is_snapshot: bool, max_deletes: str = ""
    ) -> None:
        self.run(self.job(store, rows, time, is_snapshot, max_deletes))

    def versions(self, store: Store) -> list[Row]:
        return read_parquet(self.warehouse / store.table.name, list(store.table.with_intervals()))

    def source(self, store: Store) -> list[str]:
        return [str(self.warehouse / store.table.name)]
