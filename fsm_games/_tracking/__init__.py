"""Our tools, on a program that `transitions` still runs."""
