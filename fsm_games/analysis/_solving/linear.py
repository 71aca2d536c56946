"""The two graph algorithms that solving needs. Neither recurses."""

from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from typing import Any

from .._search import Edges


def components(edges: Edges) -> Iterator[list[int]]:
    """Yield the strongly connected components reached from node 0, each after all it leads to.

    This is Tarjan's algorithm, with its stack made explicit.
    """
    starts, targets = edges.starts, edges.targets
    finished = len(edges) + 1
    rank = [0] * len(edges)  # 0 until it is visited
    lowest = [0] * len(edges)
    visited = rank[0] = lowest[0] = 1
    open_nodes = [0]
    trail = [(0, iter(targets[: starts[1]]), 0)]
    while trail:
        node, onward, position = trail[-1]
        for target in onward:
            if not rank[target]:
                visited += 1
                rank[target] = lowest[target] = visited
                beyond = iter(targets[starts[target] : starts[target + 1]])
                trail.append((target, beyond, len(open_nodes)))
                open_nodes.append(target)
                break
            if rank[target] < lowest[node]:
                lowest[node] = rank[target]
        else:
            trail.pop()
            if lowest[node] < rank[node]:
                parent = trail[-1][0]
                lowest[parent] = min(lowest[parent], lowest[node])
                continue
            component = open_nodes[position:]
            del open_nodes[position:]
            for member in component:
                rank[member] = finished
            yield component


def solve_linear(
    weights: dict[int, dict[int, Any]],
    escapes: dict[int, Any],
    constants: dict[int, Any],
    endless: object,
    watch: Callable[[Any, int], None],
) -> dict[int, Any]:
    """Solve x[i] = constants[i] + sum(weights[i][j] * x[j]), using up the arguments.

    `escapes[i]` is what the weights of i lack of 1. Unknowns that can never escape are `endless`.
    `watch` hears each divisor, and how much work goes with it.

    This is Gaussian elimination on sparse rows, in the form of Grassmann, Taksar and Heyman: it
    adds up what leaves an unknown, and never subtracts from 1, so a slow loop loses no digits.
    The unknown with the fewest connections goes first, which keeps chains and boards sparse.
    """
    users: dict[int, set[int]] = {unknown: set() for unknown in weights}
    for unknown, row in weights.items():
        row.pop(unknown, None)
        for other in row:
            users[other].add(unknown)
    queue = [(len(users[unknown]) * len(row), unknown) for unknown, row in weights.items()]
    heapify(queue)
    eliminated = []
    while queue:
        expected, pivot = heappop(queue)
        row, its_users = weights[pivot], users[pivot]
        if (cost := len(its_users) * len(row)) > expected:
            heappush(queue, (cost, pivot))
            continue
        leaving = sum(row.values(), escapes[pivot])
        watch(leaving, cost)
        constant, escape = (
            (constants[pivot] / leaving, escapes[pivot] / leaving) if leaving else (endless, 1)
        )
        constants[pivot] = constant
        for other in row:
            row[other] = row[other] / leaving if leaving else 0
            users[other].discard(pivot)
        for user in its_users:
            its_row = weights[user]
            share = its_row.pop(pivot)
            constants[user] += share * constant
            escapes[user] += share * escape
            for other, weight in row.items():
                if other != user:
                    its_row[other] = its_row.get(other, 0) + share * weight
                    users[other].add(user)
        eliminated.append(pivot)

    for unknown in reversed(eliminated):
        for other, weight in weights[unknown].items():
            constants[unknown] += weight * constants[other]
    return constants
