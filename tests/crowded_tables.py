"""Tables of 20 to 40 states, in the shapes that games give them."""

import random
from itertools import pairwise

from fsm_games import Row, State, Table, load_table, timeout
from helpers import ROOT

KNIGHT = load_table(ROOT / "docs" / "knight.yaml")


def quest():
    steps = [f"step_{n}" for n in range(38)]
    rows = [Row("done", here, there, conditions="has_proof") for here, there in pairwise(steps)]
    rows += [Row("give_up", steps, "camp"), Row("set_out", "camp", steps[0])]
    rows += [Row("fail", steps[n], steps[n - 3]) for n in range(5, 38, 4)]
    return Table([*steps, "camp"], rows)


def chapters():
    scenes = [[f"act{act}_scene{n}" for n in range(7)] for act in range(5)]
    rows = [Row("next", here, there) for here, there in pairwise(sum(scenes, []))]
    rows += [Row("retry", each[1:], each[0]) for each in scenes]
    return Table([State(f"act{n}", children=each) for n, each in enumerate(scenes)], rows)


def hub():
    jobs = [f"errand_{n}" for n in range(30)]
    rows = [Row(f"start_{job}", "idle", job, conditions="is_rested") for job in jobs]
    rows += [Row(timeout(n + 1), job, "idle") for n, job in enumerate(jobs)]
    return Table(
        ["idle", *jobs, "flee"], [*rows, Row("wolf", "*", "flee"), ["calm", "flee", "idle"]]
    )


def rooms():
    names = {(x, y): f"room_{x}{y}" for x in range(6) for y in range(5)}
    ways = {"east": (1, 0), "west": (-1, 0), "south": (0, 1), "north": (0, -1)}
    rows = [
        Row(way, name, names[x + dx, y + dy])
        for (x, y), name in names.items()
        for way, (dx, dy) in ways.items()
        if (x + dx, y + dy) in names
    ]
    return Table(list(names.values()), rows)


def tangle(seed, size=32, boxes=0, extra_rows=45):
    """Each state can be reached, and then rows go anywhere, most often to a neighbour or home."""
    luck = random.Random(seed)
    names = [f"state_{n}" for n in range(size)]
    rows = [Row(f"go_{n}", luck.choice(names[max(0, n - 4) : n]), names[n]) for n in range(1, size)]
    for n in range(extra_rows):
        at = luck.randrange(size)
        near = names[max(0, at - 4) : at + 4]
        sources = luck.sample(near, luck.choice([1, 1, 1, 2, 4]))
        dest = luck.choice([names[0], luck.choice(near), luck.choice(names)])
        rows.append(Row(f"event_{n}", sources, dest, conditions=luck.choice([(), (), "is_ready"])))
    each = size // (boxes or 1)
    nested = [State(f"box_{n}", children=names[n * each : (n + 1) * each]) for n in range(boxes)]
    return Table([*nested, *names[each * boxes :]], rows)


CROWDED = {
    "knight": KNIGHT,
    "quest": quest(),
    "chapters": chapters(),
    "hub": hub(),
    "rooms": rooms(),
    "flat": tangle(1),
    "nested": tangle(2, boxes=5),
}
