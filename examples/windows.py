"""What the games that open a window share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

NEEDS_PYGAME = (
    "This game's window needs pygame-ce. Install fsm-games with its `hero` extra "
    "(or just: pip install pygame-ce)"
)
NOT_THE_ORIGINAL = "; the original pygame is in its way, so first: pip uninstall pygame"


@contextmanager
def pygame_ce(otherwise: str = "", *, needs_a_screen: bool = True) -> Iterator[None]:
    """Run a block that opens a window, or leave with advice, which ends in `otherwise`."""
    try:
        import pygame
    except ImportError:
        raise SystemExit(f"{NEEDS_PYGAME}{otherwise}.") from None
    if not getattr(pygame, "IS_CE", False):
        raise SystemExit(f"{NEEDS_PYGAME}{NOT_THE_ORIGINAL}{otherwise}.")
    try:
        pygame.display.init()
        if needs_a_screen and pygame.display.get_driver() == "offscreen":
            raise SystemExit(f"There is no screen to open a window on{otherwise}.")
        yield
    except pygame.error as error:
        raise SystemExit(f"The window failed ({error}){otherwise}.") from None
    finally:
        pygame.quit()


def frames(per_second: float) -> Iterator[None]:
    """Each item comes when it is time for another frame."""
    import pygame

    clock = pygame.time.Clock()
    while True:
        clock.tick(per_second)
        yield
