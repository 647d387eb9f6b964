"""The sandbox, with ways to set a scene and to look at it. None of them shows in `log`.

A zone is given by its id or by its name.
"""

import socket
import threading
from contextlib import contextmanager, suppress
from functools import cache
from uuid import uuid4

import dns.flags
import dns.message
import dns.query
import dns.rdatatype

from trueup.sandbox import Sandbox
from trueup.sandbox.core import OBSERVER_KEY
from trueup.sandbox.log import Log
from trueup.sandbox.throttle import CHANGES, REQUESTS


class Hold:
    """Keeps a request in flight until the test releases it."""

    def __init__(self):
        self._arrived, self._released = threading.Event(), threading.Event()
        self._outcome = None

    def __call__(self, _request):
        self._arrived.set()
        self._released.wait()
        return self._outcome

    def wait(self):
        assert self._arrived.wait(120), "the request never came"

    def release(self, outcome=None):
        """The outcome is that of a fault."""
        self._outcome = outcome
        self._released.set()


class Aws(Sandbox):
    def __init__(self):
        super().__init__()
        self._connections = []
        self._http.process_request = self._take_connection

    def _take_connection(self, connection, address):
        thread = threading.Thread(
            target=self._http.process_request_thread, args=(connection, address), daemon=True
        )
        self._connections.append((connection, thread))
        thread.start()

    def reset(self):
        super().reset()
        self._is_throttled = False
        self._holds = []

    def hold(self, operation, **options):
        """Options are those of `fault`."""
        self._holds.append(hold := Hold())
        self.fault(operation, hold, **options)
        return hold

    def hang_up(self):
        """Ends every connection, so that no request of a run that was killed reaches the next test."""
        for hold in self._holds:
            hold.release("drop")
        self._accept_all()
        while self._connections:
            connection, thread = self._connections.pop()
            with suppress(OSError):  # it has ended
                connection.shutdown(socket.SHUT_RDWR)
            thread.join(120)

    def _accept_all(self):
        """Connections are taken in order, and each gets a thread."""
        with socket.create_connection(self._http.server_address) as last:
            last.shutdown(socket.SHUT_WR)
            last.recv(1)

    def throttle(self, requests=REQUESTS, changes=CHANGES):
        super().throttle(requests, changes)
        self._is_throttled = True

    def unthrottle(self):
        super().unthrottle()
        self._is_throttled = False

    def environment(self):
        """While nothing is throttled, trueup is told that it need not pace itself."""
        rates = ("TRUEUP_ROUTE53_REQUEST_RATE", "TRUEUP_ROUTE53_CHANGE_RATE")
        return {
            "AWS_ENDPOINT_URL": self.url,
            "TRUEUP_DRAIN": "off",  # Or a test would sit through its TTLs.
            "TRUEUP_SANDBOX_DNS_PORT": str(self.dns_port),
            **({} if self._is_throttled else dict.fromkeys(rates, "1000000")),
        }

    @contextmanager
    def unlogged(self):
        log, self.log = self.log, Log()
        try:
            yield
        finally:
            self.log = log

    @contextmanager
    def draining(self):
        """Ends when all is served that a run, started and killed inside, had sent."""
        self.route53.list_hosted_zones()  # The test's own connection stays open, so it must come first.
        others = set(threading.enumerate())
        yield
        self._accept_all()
        for thread in set(threading.enumerate()) - others:
            thread.join()

    def client(self, service, region="us-east-1"):
        return _client(self.url, service, region)

    @property
    def route53(self):
        return self.client("route53")

    def create_zone(self, name, **options):
        """Gives the id. Options are those of CreateHostedZone."""
        created = self.route53.create_hosted_zone(Name=name, **{"CallerReference": str(uuid4()), **options})
        return created["HostedZone"]["Id"].rpartition("/")[2]

    def guard(self, zone, *guardrails):
        """Moves the zone to the advanced tier, and turns these on."""
        id = self.zone_id(zone)
        self.route53.update_hosted_zone_tier(HostedZoneId=id, HostedZoneTier="ADVANCED")
        for name in guardrails:
            setting = {"Name": name, "Status": "ENABLED"}
            self.route53.update_hosted_zone_features(HostedZoneId=id, ChangeGuardrails=[setting])

    def unguard(self, zone):
        """For a scene from before Route 53 had guardrails."""
        self.account.zones[self.zone_id(zone)].guardrails.clear()

    def protect(self, zone, name, type, comment=""):
        protection = {"RecordName": name, "RecordType": type, "Comment": comment}
        self.route53.create_resource_record_set_protections(
            HostedZoneId=self.zone_id(zone), Protections=[protection]
        )

    def zone_id(self, zone):
        name = zone.removesuffix(".") + "."
        (found,) = [z.id for z in self.account.zones.values() if zone.endswith(z.id) or z.name == name]
        return found

    def zones(self):
        return sorted(zone.name.removesuffix(".") for zone in self.account.zones.values())

    def name_servers(self, zone):
        """The four that were assigned, sorted."""
        return sorted(self.account.zones[self.zone_id(zone)].delegation_set.name_servers)

    def change(self, zone, *changes):
        """One batch of (action, record set in boto3's shape)."""
        batch = {"Changes": [{"Action": action, "ResourceRecordSet": found} for action, found in changes]}
        return self.route53.change_resource_record_sets(HostedZoneId=self.zone_id(zone), ChangeBatch=batch)

    def put(self, zone, name, type, *values, ttl=300, **fields):
        """Create or replace a set. Values are as Route 53 takes them, and `fields` as boto3 does."""
        data = {"TTL": ttl, "ResourceRecords": [{"Value": value} for value in values]} if values else {}
        self.change(zone, ("UPSERT", {"Name": name, "Type": type, **data, **fields}))

    def delete(self, zone, name, type, set_id=None):
        key = name.removesuffix(".").replace("*", "\\052") + ".", type, set_id
        (found,) = [
            s for s in self.record_sets(zone) if (s["Name"], s["Type"], s.get("SetIdentifier")) == key
        ]
        self.change(zone, ("DELETE", found))

    def record_sets(self, zone):
        """As boto3 lists them."""
        pages = self.route53.get_paginator("list_resource_record_sets")
        return list(pages.paginate(HostedZoneId=self.zone_id(zone)).search("ResourceRecordSets"))

    def records(self, zone, apex=True):
        """Sorted values by (name, type), or by (name, type, set identifier) where there is one.

        Names have no final dot. An alias has the one value "ALIAS target.". Without `apex`, the zone's
        own NS and SOA are left out.
        """
        with self._lock:
            hosted = self.account.zones[self.zone_id(zone)]
            return {
                (found.name[:-1], *filter(None, found.key)): (
                    [f"ALIAS {found.alias.name}"] if found.alias else sorted(found.values)
                )
                for found in hosted.records()
                if apex or found.name != hosted.name or found.type not in ("NS", "SOA")
            }

    def ask(self, name, type="A", recurse=True):
        """The DNS port's whole reply."""
        query = dns.message.make_query(name, type, flags=dns.flags.RD if recurse else 0)
        return dns.query.udp_with_fallback(query, "127.0.0.1", timeout=30, port=self.dns_port)[0]

    def resolve(self, name, type="A"):
        """The sorted answers of that type, at the end of any CNAMEs."""
        wanted = dns.rdatatype.from_text(type)
        return sorted(
            str(data) for found in self.ask(name, type).answer for data in found if data.rdtype == wanted
        )

    def instance(self, id):
        return self.client("ec2").describe_instances(InstanceIds=[id])["Reservations"][0]["Instances"][0]

    def public_ip(self, id):
        return self.instance(id).get("PublicIpAddress")


@cache
def _session():
    import boto3

    return boto3.Session(OBSERVER_KEY, "unused")


@cache
def _client(url, service, region):
    return _session().client(service, region, endpoint_url=url)
