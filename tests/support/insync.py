"""Counts the waits for INSYNC that follow each other."""

import threading

from trueup.sandbox.route53.account import Account

SUB_ZONE = """
data "aws_route53_zone" "parent" {
  name = "example.com"
}

resource "aws_route53_zone" "shop" {
  name = "shop.example.com"
  tags = { Team = "shop" }
}

resource "aws_route53_record" "delegation" {
  zone_id = data.aws_route53_zone.parent.zone_id
  name    = "shop"
  type    = "NS"
  ttl     = 300
  records = aws_route53_zone.shop.name_servers
}

resource "aws_route53_record" "lb" {
  zone_id = aws_route53_zone.shop.zone_id
  name    = "lb"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1"]
}

resource "aws_route53_record" "apex" {
  zone_id = aws_route53_zone.shop.zone_id
  name    = ""
  type    = "A"
  alias {
    name                   = aws_route53_record.lb.fqdn
    zone_id                = aws_route53_zone.shop.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.shop.zone_id
  name    = "www"
  type    = "CNAME"
  ttl     = 300
  records = [aws_route53_record.apex.fqdn]
}
"""

_POLLS = 3  # of each pending change, with no write between them, after which the client seems to be waiting
_MOST_POLLS = 30  # the same, while a write that is expected has yet to come


class Publisher:
    """Keeps every change PENDING until the client does nothing but ask about them, and then publishes all."""

    def __init__(self, aws, expected=()):
        """`expected` has the `labels` of each wait. With it, a client that is merely slow adds no wait."""
        self._expected = expected
        self.published = []  # for each wait, the batches that it published
        self._aws, self._lock = aws, threading.RLock()
        self._polls, self._known, self._batches = {}, set(), 0
        aws.account.change = self._change

    @property
    def waits(self):
        return len(self.published)

    @property
    def pending(self):
        return len(self._polls)

    @property
    def labels(self):
        """For each wait, the first labels of the names that it published."""
        return list(map(_labels, self.published))

    def _change(self, id):
        change = Account.change(self._aws.account, id)
        with self._lock:
            if id not in self._known:
                self._known.add(id)
                self._polls = dict.fromkeys([*self._polls, id], 0)
            elif id in self._polls:
                self._polls[id] += 1
                batches = self._aws.log.batches[self._batches :]
                is_whole = self.waits >= len(self._expected) or self._expected[self.waits] <= _labels(batches)
                if min(self._polls.values()) >= (_POLLS if is_whole else _MOST_POLLS):
                    self.published.append(batches)
                    self._polls, self._batches = {}, self._batches + len(batches)
            return change | {"Status": "PENDING" if id in self._polls else "INSYNC"}


def _labels(batches):
    return {change.record.name.partition(".")[0] for batch in batches for change in batch.changes}
