"""SeaweedFS, a real S3-compatible store, on loopback and with its telemetry off."""

import os
import subprocess
from contextlib import ExitStack

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support import tools
from tests.support.ports import reserved_port
from tests.support.processes import wait_until

PARTS = ("master", "volume", "filer", "s3")


class SeaweedFs:
    """It takes the suite's AWS keys as its own, and checks each request's signature."""

    def __init__(self, folder):
        flags = [f"{part}.{port}" for part in PARTS for port in ("port", "port.grpc")]
        self._held = ExitStack()
        ports = {flag: self._held.enter_context(reserved_port()) for flag in flags}
        settings = ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "volume.minFreeSpace": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        self.client = boto3.Session().client(
            "s3", endpoint_url=self.url, config=Config(retries={"total_max_attempts": 1})
        )
        self._log = folder / "log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [tools.seaweedfs(), "server", *(f"-{name}={value}" for name, value in settings.items())],
                cwd=folder,
                env=os.environ | {"TMPDIR": str(folder)},
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        try:
            wait_until(self._takes_writes)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._held.close()

    def _takes_writes(self):
        assert self._process.poll() is None, self._log.read_text()
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="states")
            self.client.put_object(Bucket="states", Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True
