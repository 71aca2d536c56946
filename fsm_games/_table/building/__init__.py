"""From what a user wrote to a checked chart."""
