"""Strongly connected components, found without recursion."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def components(nodes: Iterable[T], edges: Callable[[T], Iterable[T]]) -> Iterator[list[T]]:
    """Each component comes after all that it can reach. One of several members is a cycle."""
    low: dict[T, int] = {}  # of the nodes still on the stack
    finished: set[T] = set()
    stack: list[T] = []
    path: list[tuple[T, int, Iterator[T]]] = []

    def enter(node: T) -> None:
        low[node] = len(stack)
        path.append((node, len(stack), iter(edges(node))))
        stack.append(node)

    for root in nodes:
        if root not in finished:
            enter(root)
        while path:
            node, place, rest = path[-1]
            for other in rest:
                if other in low:
                    low[node] = min(low[node], low[other])
                elif other not in finished:
                    enter(other)
                    break
            else:
                path.pop()
                if low[node] < place:
                    parent = path[-1][0]
                    low[parent] = min(low[parent], low[node])
                    continue
                members = stack[place:]
                del stack[place:]
                for member in members:
                    del low[member]
                finished.update(members)
                yield members


def reachable(starts: Iterable[T], edges: Callable[[T], Iterable[T]]) -> set[T]:
    """The starts and everything that they lead to."""
    found = set(starts)
    stack = list(found)
    while stack:
        for other in edges(stack.pop()):
            if other not in found:
                found.add(other)
                stack.append(other)
    return found
