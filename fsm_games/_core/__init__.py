"""What a step is. It knows the table, and nothing of actors, worlds or who fires the rows."""
