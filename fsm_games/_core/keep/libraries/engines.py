"""Game engines and GUI toolkits of which we know only what to leave alone and what to refuse.

Their sprites look like plain Python, but are drawn from buffers that we cannot see.
"""

import copy

from ..layouts import CONSTANT, RESOURCE, UNKNOWN, Layout, Types, each_of

_QT = each_of("QObject QPaintDevice QIcon QFont QPainter SignalInstance Signal", RESOURCE)

TYPES: Types = {
    "arcade": {
        **each_of("Texture Sound View Widget UIWidget UIManager ArcadeContext", RESOURCE),
        **each_of("BasicSprite SpriteList Scene Text Camera2D", UNKNOWN),
    },
    "direct": each_of("ShowBase DirectGuiBase TaskManager", RESOURCE),
    "panda3d": each_of("Texture AudioSound TextFont GraphicsOutput ClockObject", RESOURCE),
    "pyglet": {
        **each_of("BaseWindow AbstractImage Animation Source Player Batch Group Clock", RESOURCE),
        **each_of("Sprite ShapeBase TextLayout", UNKNOWN),
    },
    "PySide6": _QT,
    "PyQt5": _QT,
    "PyQt6": _QT,
    "rich": each_of("Console Live", RESOURCE),
    "tcod": {
        **each_of("Context Tileset", RESOURCE),
        **each_of("Console Map Random Noise AStar Dijkstra", Layout(duplicate=copy.deepcopy)),
    },
    "pydantic_core": each_of("Url MultiHostUrl TzInfo", CONSTANT),
    "fsm_games": each_of("Machine Tracker Watcher Recorder", RESOURCE),
}
