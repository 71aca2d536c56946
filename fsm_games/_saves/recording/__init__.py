"""An actor's steps as JSON Lines, and their replay."""
