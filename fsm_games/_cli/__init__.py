"""The `fsm-games` command: arguments and printing."""
