import os
import sys
import uuid
from collections.abc import Iterator
from urllib.parse import urlsplit

import pyspark
import pytest
from pyspark.sql import SparkSession

import zstore

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # Neither the machine's zone nor any table's.
    "spark.sql.session.timeZone": "America/New_York",
    "spark.sql.python.filterPushdown.enabled": "true",
    # With so few rows, starting up and planning are all the work.
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.locality.wait": "0",
    "spark.sql.shuffle.partitions": "2",
    "spark.task.maxFailures": "3",
}


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    """Its executors inherit this environment."""
    assert "ZSTORE_TEST_S3" in os.environ, "run `.ci/servers pytest python/tests/cluster`"
    server, folder = urlsplit(os.environ["ZSTORE_TEST_S3"]), tmp_path_factory.mktemp("spark")
    # Executors work in a folder under SPARK_HOME.
    for own in os.scandir(os.path.dirname(pyspark.__file__)):
        if own.name != "work":
            (folder / own.name).symlink_to(own.path)
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "AWS_ACCESS_KEY_ID": str(server.username),
        "AWS_SECRET_ACCESS_KEY": str(server.password),
        "AWS_EC2_METADATA_DISABLED": "true",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(folder),
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
        "XDG_CACHE_HOME": str(folder / "cache"),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AWS_") or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        builder = SparkSession.builder.master("local-cluster[2,1,1024]")
        with builder.config(map=dict(SETTINGS)).getOrCreate() as session:
            yield session


@pytest.fixture
def store(spark: SparkSession) -> zstore.Store:
    return zstore.open(f"s3://tests/{uuid.uuid4()}")
