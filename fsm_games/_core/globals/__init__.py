"""What the rules reach by name: module variables, class attributes and closures.

`bytecode.py` reads one function, `finder.py` follows the names, and `watch.py` notices a change.
"""
