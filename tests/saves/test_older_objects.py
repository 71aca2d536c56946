"""Objects in files of each version that has them. The fixtures are never made again."""

from dataclasses import dataclass, field

import pytest

from fsm_games import Machine, Row, Table, World, load_snapshot, load_world, replay
from helpers import ROOT
from plain_games import GAMES

FIXTURES = ROOT / "tests/fixtures"


class Miner:
    def __init__(self):
        self.bag, self.depth, self.lamp = [], 0, "lit"

    def dig(self):
        self.bag.append(("ore", self.depth))
        self.depth += 1


@dataclass
class Chest:
    owner: str
    coins: list[int] = field(default_factory=list)


class Mine:
    def __init__(self):
        self.seams, self.weather = {"gold": 2}, "dry"


MINING = Table(["mining"], [Row("dig", "mining", None, after="dig")], name="miner")
CHESTS = Table(["shut", "open"], [Row("pull", "shut", "open")], name="chest")
MINER, CHEST = Machine(MINING, Miner, cosmetic_effects=True), Machine(CHESTS, Chest)
ORE = [("ore", 0), ("ore", 1)]


@pytest.mark.parametrize("version", [4, 5, 6])
def test_what_was_saved_under_keep_opens_on_a_machine_that_keeps_everything(version):
    for snapshot in (
        load_snapshot(MINER, (FIXTURES / f"v{version}-miner-save.json").read_bytes()),
        replay(MINER, FIXTURES / f"v{version}-miner-recording.jsonl"),
    ):
        assert vars(snapshot.data) == {"bag": ORE, "depth": 2, "lamp": "lit"}


@pytest.mark.parametrize("version", [4, 5, 6])
def test_a_mutable_dataclass_with_a_required_field_opens(version):
    snapshot = load_snapshot(CHEST, (FIXTURES / f"v{version}-chest-save.json").read_bytes())
    assert (snapshot.state, snapshot.data) == ("open", Chest("queen", [1, 2]))


@pytest.mark.parametrize("into", [Mine, lambda: World(Mine())])
@pytest.mark.parametrize("version", [3, 4, 5])
def test_a_world_opens_anew_and_into_a_running_one(version, into):
    text = (FIXTURES / f"v{version}-mine-world.json").read_bytes()
    world = load_world(text, [MINER, CHEST], into=into())
    assert vars(world.data) == {"seams": {"gold": 1}, "weather": "dry"}
    assert (world[0].data.bag, world[1].data) == (ORE, Chest("queen", [1, 2]))


@pytest.mark.parametrize("name", GAMES)
def test_a_world_with_named_classes_constants_and_pictures_opens(name):
    start, machine, look = GAMES[name]
    played = start()
    for _ in range(8):
        played.tick(1)
    text = (FIXTURES / f"v5-{name}-world.json").read_bytes()
    assert look(load_world(text, [machine], into=start())) == look(played)
