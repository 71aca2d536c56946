"""Capturing users' objects, putting them back, and copying them.

`known.py` gives the `Layout` of each class, from `libraries/`. A `Walk` follows the layouts and
makes a `Capture`, which can restore the objects or copy them. A snapshot holds one, in a
`Captured`. A what-if runs in a `Sandbox` of copies.
"""
