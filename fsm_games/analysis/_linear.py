"""The two graph algorithms that solving needs. Neither recurses."""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush

from ._moves import Number


def components(successors: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Yield the strongly connected components reached from node 0, each after all it leads to.

    This is Tarjan's algorithm, with its stack made explicit.
    """
    finished = len(successors) + 1
    rank = [0] * len(successors)  # 0 until it is visited
    lowest = [0] * len(successors)
    visited = rank[0] = lowest[0] = 1
    open_nodes = [0]
    trail = [(0, iter(successors[0]), 0)]
    while trail:
        node, onward, position = trail[-1]
        for target in onward:
            if not rank[target]:
                visited += 1
                rank[target] = lowest[target] = visited
                trail.append((target, iter(successors[target]), len(open_nodes)))
                open_nodes.append(target)
                break
            lowest[node] = min(lowest[node], rank[target])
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
    weights: dict[int, dict[int, Number]], constants: dict[int, Number]
) -> dict[int, Number]:
    """Solve x[i] = constants[i] + sum(weights[i][j] * x[j]), using up both arguments.

    Gaussian elimination on sparse rows, exact for fractions. The unknown with the fewest
    connections goes first, which keeps chains and boards sparse.
    """
    users: dict[int, set[int]] = {unknown: set() for unknown in weights}
    for unknown, row in weights.items():
        for other in row:
            users[other].add(unknown)

    def cost(unknown: int) -> int:
        return len(users[unknown]) * len(weights[unknown])

    queue = [(cost(unknown), unknown) for unknown in weights]
    heapify(queue)
    eliminated = []
    while queue:
        expected, pivot = heappop(queue)
        if cost(pivot) > expected:
            heappush(queue, (cost(pivot), pivot))
            continue
        row = weights[pivot]
        if pivot in row:
            scale = 1 / (1 - row.pop(pivot))
            constants[pivot] *= scale
            for other in row:
                row[other] *= scale
        for other in row:
            users[other].discard(pivot)
        for user in users[pivot] - {pivot}:
            share = weights[user].pop(pivot)
            constants[user] += share * constants[pivot]
            for other, weight in row.items():
                weights[user][other] = weights[user].get(other, 0) + share * weight
                users[other].add(user)
        eliminated.append(pivot)

    values: dict[int, Number] = {}
    for unknown in reversed(eliminated):
        known = (weight * values[other] for other, weight in weights[unknown].items())
        values[unknown] = constants[unknown] + sum(known)
    return values
