"""Print the solved game."""

from rich import box
from rich.table import Table
from rich.text import Text

from ..terminal import console
from .cards import RANKS, Card
from .hand import Dealer
from .odds import advice, solved

UPCARDS = (*RANKS[1:10], "A")
MARKS = {"hit": Text(" H ", "bold black on green"), "stay": Text(" S ", "bold white on red")}

# A hand for each line of the chart.
HANDS = {
    **{f"hard {total}": (2, total - 2) for total in range(4, 12)},
    **{f"hard {total}": (10, total - 10) for total in range(12, 21)},
    "hard 21": (10, 9, 2),
    **{f"soft {total}": (1, total - 11) for total in range(12, 21)},
    "soft 21": (1, 5, 5),
}


def show_odds(rule: Dealer) -> None:
    value = float(solved(rule).value)
    console.print(f"Blackjack with an infinite deck; dealer: {rule}")
    console.print(f"Value of best play, per unit bet: {value:+.9f}", style="bold")
    chart = Table("Dealer shows", box=box.SIMPLE_HEAD, padding=0)
    for rank in UPCARDS:
        chart.add_column(rank, justify="center")
    for name, points in HANDS.items():
        cards = tuple(Card(RANKS[point - 1]) for point in points)
        marks = [MARKS[advice(rule, Card(rank), cards)[0]] for rank in UPCARDS]
        chart.add_row(name, *marks, end_section=name == "hard 21")
    console.print(chart)
    console.print("H hit, S stay")
