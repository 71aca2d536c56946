"""A ghost that flees for as long as its data says."""

from dataclasses import dataclass, replace

from fsm_games import Machine, Row, Table, pop, push, timeout


@dataclass(frozen=True)
class Ghost:
    flee: object = 2
    alert: bool = False

    def doubled(self):
        return replace(self, flee=self.flee * 2)

    def long_flee(self):
        return self.flee + 10


def ghost(length="flee", **columns):
    rows = [Row("scare", "chase", "fleeing", **columns), Row(timeout(length), "fleeing", "chase")]
    more = [
        Row("brave", "fleeing", None, update="doubled"),
        ["stun", "fleeing", push("out")],
        ["up", "out", pop()],
    ]
    return Machine(Table(["chase", "fleeing", "out"], rows + more), Ghost)
