"""pymunk. A space copies itself with all that is in it, so a restore puts such a copy in place."""

import copy
from operator import attrgetter

from ..layouts import Layout, Types, each_of

_SPACE = Layout(duplicate=copy.deepcopy)
_IN_A_SPACE = Layout(duplicate=copy.deepcopy, belongs_to=attrgetter("space"))
_BETWEEN_BODIES = Layout(duplicate=copy.deepcopy, belongs_to=attrgetter("a.space"))

TYPES: Types = {
    "pymunk": {"Space": _SPACE, "Constraint": _BETWEEN_BODIES, **each_of("Body Shape", _IN_A_SPACE)}
}
