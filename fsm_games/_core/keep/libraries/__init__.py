"""All that we know about each library's types, a file for each.

Classes are matched by name, so no library is ever imported.
"""

from . import django, engines, numpy, pygame, pymunk, python, services, sqlalchemy, transitions

TYPES = {
    package: classes
    for library in (
        django,
        engines,
        numpy,
        pygame,
        pymunk,
        python,
        services,
        sqlalchemy,
        transitions,
    )
    for package, classes in library.TYPES.items()
}

# The modules in which a save may name a class that has a codec.
SAVED_FROM = (*python.SAVED_FROM, *pygame.SAVED_FROM, *numpy.SAVED_FROM)
