"""The backends under test. A row of `BACKENDS` gets every story, fault and policy."""

import json
from contextlib import suppress
from types import MappingProxyType

from tests.backends import faults
from tests.backends.policies import BUCKET, HCP_POLICIES, KEY, S3_POLICIES
from tests.backends.proxy import Point, Proxy
from tests.support.state_servers import CloudServer, HttpServer


class Backend:
    """A row gives its `block`, can `reset` its server, and says what is `stored` and whether it `is_locked`.

    `save` is the kind of request that stores the state. `fixture` gives any fixture by name.
    """

    faults = faults.FAULTS
    policies = MappingProxyType({})
    env = MappingProxyType({})
    shares_journal = False  # so that another machine can recover and undo
    stays_locked_if_unsaved = False  # as with Terraform
    is_real = False
    needs_init = False

    def __init__(self, tls=None):
        self.proxy = Proxy(tls)

    def close(self):
        self.proxy.close()

    def is_sampled(self, point):
        """A row may leave to the thorough tests those requests that another row makes in the same way."""
        return True

    def enforce(self, policy):
        self.proxy.policy = policy.refusal

    def watch(self, run, point=None, fault=None):
        """Lists requests from here on, and strikes at the point. Gives the run's added environment."""
        self.has_struck = False

        def intercept(current, forward):
            if current == point or (self.has_struck and fault.lasts and current.kind == point.kind):
                self.has_struck = True
                return fault.strike(run, forward)
            return forward()

        self.proxy.watch(intercept)
        return dict(fault.env) if fault else {}

    def stop_watching(self):
        """The run's requests, and whether the fault struck."""
        points = self.proxy.points
        self.proxy.watch()
        return points, self.has_struck


class Local(Backend):
    """Its requests are its writes to the disk, which the rigged fork server lists and fails."""

    block = ""
    _DISK_FAULTS = MappingProxyType({faults.OUTAGE: "no space", faults.SIGNAL: "signal", faults.KILL: "kill"})
    faults = tuple(_DISK_FAULTS)

    def __init__(self, fixture):
        self._trace = fixture("tmp_path") / "trace"

    def close(self):
        pass

    def enforce(self, policy):
        pass

    def reset(self, folder):
        self._state = folder / "terraform.tfstate"

    def stored(self):
        return self._state.read_bytes() if self._state.exists() else None

    def is_locked(self):
        return False  # the kernel ends the lock with its process

    def watch(self, run, point=None, fault=None):
        self._trace.write_text("")
        where = f"{point.kind} {point.number}:{self._DISK_FAULTS[fault]}" if fault else ""
        return {"DISK_TRACE": self._trace, "DISK_FAULT": where}

    def stop_watching(self):
        trace = self._trace.read_text()
        lines = (line.partition(":")[0].rpartition(" ") for line in trace.splitlines())
        return [Point(kind, int(number)) for kind, _, number in lines], ":" in trace


class S3(Backend):
    policies = S3_POLICIES
    shares_journal = True
    save = f"PUT /{BUCKET}/{KEY}"
    lock = "use_lockfile = true"

    def __init__(self, fixture):
        super().__init__()
        self._aws = fixture("aws")
        self.proxy.upstream, self._s3 = self._aws.url, self._aws.client("s3")
        url = self.proxy.url
        self.address = f'use_path_style = true\nendpoints = {{ s3 = "{url}", dynamodb = "{url}" }}'

    @property
    def block(self):
        return _backend("s3", f'bucket = "{BUCKET}"', f'key = "{KEY}"', self.address, self.lock)

    def reset(self, folder):
        self._s3.create_bucket(Bucket=BUCKET)

    def stored(self):
        return self._get(KEY)

    def is_locked(self):
        return self._get(f"{KEY}.tflock") is not None

    def _get(self, key):
        with suppress(self._s3.exceptions.NoSuchKey):
            return self._s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()
        return None


class S3WithTable(S3):
    lock = 'dynamodb_table = "locks"'

    def is_sampled(self, point):
        return "Item" in point.kind or point.kind == self.save

    def reset(self, folder):
        super().reset(folder)
        self._aws.client("dynamodb").create_table(
            TableName="locks",
            KeySchema=[{"AttributeName": "LockID", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "LockID", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )

    def is_locked(self):
        key = {"LockID": {"S": f"{BUCKET}/{KEY}"}}
        return "Item" in self._aws.client("dynamodb").get_item(TableName="locks", Key=key)


class S3OnSeaweedFs(S3):
    is_real = True

    def __init__(self, fixture):
        super().__init__(fixture)
        server = fixture("seaweedfs")
        self.proxy.upstream, self._s3 = server.url, server.client

    def is_sampled(self, point):
        return point.kind in (self.save, f"{self.save}.tflock")  # the conditional ones

    def reset(self, folder):
        for item in self._s3.list_objects_v2(Bucket=BUCKET).get("Contents", ()):
            self._s3.delete_object(Bucket=BUCKET, Key=item["Key"])


class OnStateServer(Backend):
    server = None

    def close(self):
        super().close()
        self._replace_server(None)

    def _replace_server(self, server):
        if self.server:
            self.server.__exit__()
        self.server = server
        if server:  # the links that it gives must lead through the proxy too
            self.proxy.upstream, server.url = server.url, self.proxy.url


class Http(OnStateServer):
    save = "POST /state"
    env = MappingProxyType({"TF_HTTP_PASSWORD": "open-sesame"})

    def __init__(self, fixture):
        super().__init__()
        url = f"{self.proxy.url}/state"
        addresses = f'address = "{url}"', f'lock_address = "{url}/lock"', f'unlock_address = "{url}/lock"'
        methods = 'lock_method = "POST"', 'unlock_method = "DELETE"'
        self.block = _backend("http", *addresses, *methods, 'username = "ci"')

    def reset(self, folder):
        self._replace_server(HttpServer())

    def stored(self):
        return self.server.state

    def is_locked(self):
        return self.server.lock is not None


class Cloud(OnStateServer):
    policies = HCP_POLICIES
    stays_locked_if_unsaved = True
    save = "POST /api/v2/workspaces/ws-dns/state-versions"
    needs_init = True  # which selects the workspace
    header = "cloud"
    workspaces = 'name = "dns"'

    def __init__(self, fixture):
        tls, authority = fixture("certificates")
        super().__init__(tls)
        settings = fixture("tmp_path") / "cli.tfrc"
        settings.write_text(f'credentials {json.dumps(self.proxy.host)} {{ token = "token-a" }}')
        self.env = {"TF_CLI_CONFIG_FILE": settings, "SSL_CERT_FILE": authority}

    @property
    def block(self):
        workspaces = f"workspaces {{ {self.workspaces} }}"
        return _block(self.header, f'hostname = "{self.proxy.host}"', 'organization = "acme"', workspaces)

    def reset(self, folder):
        self._replace_server(CloudServer(None))
        self._workspace = self.server.add("dns", tags=["dns"])

    def stored(self):
        return self._workspace.state

    def is_locked(self):
        return self._workspace.holder is not None


class Remote(Cloud):
    header = 'backend "remote"'

    def is_sampled(self, point):
        return point.kind.startswith("POST")


def _backend(name, *lines):
    return _block(f'backend "{name}"', *lines)


def _block(header, *lines):
    return "\n".join(["terraform {", f"{header} {{", *lines, "}", "}", ""])


BACKENDS = {
    "local": Local,
    "s3": S3,
    "s3-dynamodb": S3WithTable,
    "s3-seaweedfs": S3OnSeaweedFs,
    "http": Http,
    "cloud": Cloud,
    "remote": Remote,
}
