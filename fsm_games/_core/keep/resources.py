"""What a snapshot points at and never enters: a display, a file, a lock, a connection."""

from ..by_class import once_per_class

# By top-level package, the names of classes. A subclass of one is a resource too.
_RESOURCES = {
    "pygame": "Surface Font Sound Channel Clock Joystick JoystickType Controller Mask Cursor "
    "Window Renderer Texture Image Camera PixelArray AudioDevice",
    "pyglet": "BaseWindow AbstractImage Source Player Batch",
    "tkinter": "Misc Image Variable Font",
    "rich": "Console Live",
    "_curses": "window",
    "_io": "_IOBase",
    "tempfile": "_TemporaryFileWrapper TemporaryDirectory",
    "mmap": "mmap",
    "_socket": "socket",
    "ssl": "SSLContext",
    "selectors": "BaseSelector",
    "socketserver": "BaseServer",
    "subprocess": "Popen",
    "_thread": "lock RLock _local",
    "threading": "Thread Event Condition Semaphore Barrier _RLock",
    "_queue": "SimpleQueue",
    "queue": "Queue",
    "_asyncio": "Future",
    "asyncio": "AbstractEventLoop AbstractServer BaseTransport Future Handle TaskGroup Queue Lock "
    "Event Condition Semaphore Barrier StreamReader StreamWriter",
    "concurrent": "Executor Future",
    "multiprocessing": "BaseProcess Pool Queue SimpleQueue SemLock Event Condition _ConnectionBase",
    "logging": "Logger LoggerAdapter Handler",
    "sqlite3": "Connection Cursor",
    "sqlalchemy": "Engine Connection Session sessionmaker scoped_session AsyncEngine AsyncSession",
    "psycopg": "BaseConnection BaseCursor",
    "psycopg2": "connection cursor",
    "pymysql": "Connection",
    "asyncpg": "Connection Pool",
    "redis": "Redis",
    "requests": "Session",
    "httpx": "BaseClient",
    "aiohttp": "ClientSession WebSocketResponse",
    "websockets": "Connection Server",
    "transitions": "Machine Event EventData State Transition",
    "fsm_games": "Machine Tracker Watcher Recorder",
}


@once_per_class
def is_resource(kind: type) -> bool:
    """Classes are matched by name, so that nothing has to be imported."""
    return any(
        base.__name__ in _RESOURCES.get(package_of(base), "").split() for base in kind.__mro__
    )


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def is_a_row(kind: type) -> bool:
    """Tell whether SQLAlchemy maps this class, so that its instances belong to their session."""
    return hasattr(kind, "__mapper__")
