"""Measure what Graphviz made of a diagram."""

import json
import subprocess
from itertools import combinations, pairwise
from math import comb
from xml.etree import ElementTree

from fsm_games import diagram


def texts(subject, **view):
    svg = ElementTree.fromstring(diagram(subject, "svg", **view))
    return [text.text for text in svg.iterfind(".//{*}text")]


class Drawing:
    def __init__(self, dot):
        done = subprocess.run(
            ["dot", "-Tjson"], input=dot.encode(), capture_output=True, check=True
        )
        graph = json.loads(done.stdout)
        self.size = tuple(round(float(side)) for side in graph["bb"].split(",")[2:])
        self.edges = [edge for edge in graph["edges"] if "_draw_" in edge]
        self.nodes = [each for each in graph["objects"] if "pos" in each]
        self.boxes = [each for each in graph["objects"] if each["name"].startswith("cluster")]
        self.lines = [list(pairwise(points_of(edge))) for edge in self.edges]

    def crossings(self):
        pairs = combinations(self.lines, 2)
        return sum(any(meet(a, b) for a in one for b in other) for one, other in pairs)

    def arrows_through_states(self):
        return [
            node["name"]
            for edge, line in zip(self.edges, self.lines, strict=True)
            for node in self.nodes
            if node["_gvid"] not in (edge["tail"], edge["head"])
            and any(overlap(outline(node), (*point, *point)) for point, _ in line)
        ]

    def labels_on_labels(self):
        areas = [(index, area) for index, edge in enumerate(self.edges) for area in words(edge)]
        return [(a, b) for (i, a), (j, b) in combinations(areas, 2) if i != j and overlap(a, b)]

    def pieces(self):
        """How many parts no arrow or box joins."""
        piece = {node["_gvid"]: node["_gvid"] for node in self.nodes}
        links = [(edge["tail"], edge["head"]) for edge in self.edges]
        for a, b in links + [pair for box in self.boxes for pair in pairwise(box["nodes"])]:
            piece = {node: piece[a] if its == piece[b] else its for node, its in piece.items()}
        return len(set(piece.values()))


def points_of(edge, steps=8):
    knots = [complex(*at) for op in edge["_draw_"] if op["op"] == "b" for at in op["points"]]
    for first in range(0, len(knots) - 1, 3):
        for t in (step / steps for step in range(steps + 1)):
            at = sum(comb(3, n) * t**n * (1 - t) ** (3 - n) * knots[first + n] for n in range(4))
            yield at.real, at.imag


def meet(one, other):
    def parts(line, ends):
        (x, y), (to_x, to_y) = line
        a, b = ((to_x - x) * (end[1] - y) - (to_y - y) * (end[0] - x) for end in ends)
        return a * b < 0

    return parts(one, other) and parts(other, one)


def outline(node, slack=3):
    x, y = map(float, node["pos"].split(","))
    half_width, half_height = (float(node[side]) * 36 - slack for side in ("width", "height"))
    return x - half_width, y - half_height, x + half_width, y + half_height


def words(edge):
    for op in edge.get("_ldraw_", ()):
        if op["op"] == "T":
            x, y = op["pt"]
            yield x, y, x + op["width"], y + 7


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
