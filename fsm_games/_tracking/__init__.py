"""Our tools, on a program that stock `transitions` still runs."""
