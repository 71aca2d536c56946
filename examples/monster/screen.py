"""A short turn-based fight in a terminal."""

from functools import partial
from random import Random

from rich.text import Text

from fsm_games import Actor

from .. import session
from ..terminal import choose, console, showable
from .rules import FIGHT, YOUR_HEALTH, Fight

# What each blow may do, all equally likely.
BLOWS = {"attack": range(15, 26), "heavy": (0, 0, 45, 60)}
COMMANDS = {key: word for word in (*BLOWS, "wait", "flee") for key in (word[0], word)}

FACES = {"passive": "(-.-) zZ", "attacking": "(>_<)", "special": "(>O<)", "dead": "(x_x)"}
DEEDS = {
    "passive": "The monster dozes on.",
    "attacking": "The monster claws you for {damage}.",
    "special": "The monster breathes fire on you for {damage}!",
}
ENDINGS = {
    "won": "The monster is dead. You win!",
    "lost": "You fall. The monster wins.",
    "fled": "You get away.",
}


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    parser = session.parser_for("monster", "Fight a monster.", is_random=True, saves=False)
    options = parser.parse_args(argv)
    fight = FIGHT.start(Fight())
    turns = {
        "your_turn": partial(your_turn, fight, Random(options.seed)),
        "its_turn": partial(its_turn, fight),
    }
    console.rule(Text("A monster sleeps across the road", "bold"))
    session.play(FIGHT, fight, turns, options)
    show(fight.data)
    console.print(ENDINGS[str(fight.state)], style="bold")


def your_turn(fight: Actor[Fight], rng: Random) -> None:
    show(fight.data)
    command = choose("[a]ttack, [h]eavy swing, [w]ait or [f]lee?", COMMANDS)
    if command in BLOWS:
        damage = rng.choice(BLOWS[command])
        console.print(f"You hit for {damage}." if damage else "You miss.")
        fight.send("strike", damage)
    else:
        fight.send(command)


def its_turn(fight: Actor[Fight]) -> None:
    before = fight.data.monster
    fight.send("answer")
    damage = fight.data.monster.data.damage_dealt - before.data.damage_dealt
    console.print(DEEDS[str(before.state)].format(damage=damage))


def show(fight: Fight) -> None:
    monster, state = fight.monster.data, str(fight.monster.state)
    console.print()
    console.print("  You     ", bar(fight.your_hp, YOUR_HEALTH, "green"))
    console.print(
        "  Monster ", bar(monster.hp, monster.full_hp, "red"), f" {FACES[state]}  {state}"
    )
    console.print()


def bar(hp: int, full: int, color: str) -> Text:
    filled = -(-20 * hp // full)  # rounded up: alive is never an empty bar
    solid, empty = showable("█", "#"), showable("░", "-")
    return Text.assemble((solid * filled, color), (empty * (20 - filled), "dim"), f" {hp:3}")
