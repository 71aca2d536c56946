"""Clients of databases and networks, which are all resources."""

from ..layouts import RESOURCE, Types, each_of

TYPES: Types = {
    package: each_of(names, RESOURCE)
    for package, names in {
        "aiohttp": "ClientSession WebSocketResponse",
        "asyncpg": "Connection Pool",
        "httpx": "BaseClient",
        "psycopg": "BaseConnection BaseCursor",
        "psycopg2": "connection cursor",
        "pymysql": "Connection",
        "redis": "Redis",
        "requests": "Session",
        "websockets": "Connection Server",
    }.items()
}
