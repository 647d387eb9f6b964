"""A client that asks for one name all the time, and counts what it is told."""

import time
from collections import Counter
from collections.abc import Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import dns.rcode
from resolver import CACHES, Resolver

GOOD, TIMEOUT = "good", "timeout"
_PAUSE = 0.25


@contextmanager
def asking(resolver: Resolver, name: str, released: Set[str], ttl: int) -> Iterator[Counter[str]]:
    """Asks from before the block until `ttl` after it. `released` may grow meanwhile.

    The caches join one by one over a TTL. So whenever the switch comes, one has only just been filled.
    """
    outcomes, is_over = Counter[str](), Event()

    def ask(cache: int) -> str:
        gone = set(released)  # An address that goes while the reply is on its way was right when asked for.
        reply = resolver.ask(name, cache)
        if reply is None:
            return TIMEOUT
        if not reply.answer:
            return dns.rcode.to_text(reply.rcode()) if reply.rcode() else "no address"
        return "released address" if gone & {str(address) for address in reply.answer[0]} else GOOD

    def keep_asking() -> None:
        start = time.monotonic()
        while not is_over.wait(_PAUSE):
            joined = min(CACHES, 1 + int((time.monotonic() - start) / ttl * CACHES))
            outcomes.update(map(ask, range(joined)))

    first = next((outcome for outcome in map(ask, [0] * 10) if outcome != TIMEOUT), TIMEOUT)
    if first != GOOD:
        raise SystemExit(f"{name} does not resolve even before the switch: {first}.")
    with ThreadPoolExecutor(1) as pool:
        client = pool.submit(keep_asking)
        try:
            yield outcomes
            time.sleep(ttl)
        finally:
            is_over.set()
            client.result()
    if outcomes[TIMEOUT] * 10 >= outcomes.total():
        raise SystemExit(f"Too few replies to judge by: {outcomes[TIMEOUT]} of {outcomes.total()} timed out.")


def count_bad(outcomes: Counter[str]) -> int:
    return outcomes.total() - outcomes[GOOD] - outcomes[TIMEOUT]
