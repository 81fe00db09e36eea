"""The forum's own data, in SQLite."""

import os
import sqlite3
from contextlib import closing
from typing import Any

PATH = os.environ.get("FORUM_DATABASE", ".airlock/forum.sqlite3")
GROUPS = {"hiking": "Hiking", "book-club": "Book club"}

SCHEMA = """
CREATE TABLE IF NOT EXISTS users (
    id TEXT PRIMARY KEY, name TEXT UNIQUE NOT NULL, password_hash BLOB NOT NULL, avatar_id TEXT
);
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS tickets (
    id TEXT PRIMARY KEY, session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    was_in_link BOOLEAN NOT NULL, expires_at REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS members (
    user_id TEXT REFERENCES users ON DELETE CASCADE, group_id TEXT, PRIMARY KEY (user_id, group_id)
);
CREATE TABLE IF NOT EXISTS files (id TEXT PRIMARY KEY, version INTEGER NOT NULL, status TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS posts (
    id INTEGER PRIMARY KEY, group_id TEXT NOT NULL, user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    text TEXT NOT NULL, file_id TEXT REFERENCES files, file_name TEXT
);
"""


def create_tables() -> None:
    with closing(sqlite3.connect(PATH)) as connection:
        connection.executescript(SCHEMA)


def run(statement: str, *values: object) -> list[dict[str, Any]]:
    """Run one statement as a transaction of its own, and return its rows."""
    with closing(sqlite3.connect(PATH)) as connection, connection:
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        return [dict(row) for row in connection.execute(statement, values)]


def note_file(file_id: str, version: int, status: str) -> None:
    """Store a file's status, unless a later one is stored already."""
    run(
        """INSERT INTO files VALUES (?, ?, ?) ON CONFLICT DO UPDATE
        SET version = excluded.version, status = excluded.status WHERE excluded.version > version""",
        file_id,
        version,
        status,
    )


def add_post(group_id: str, user_id: str, text: str, file_id: str | None, file_name: str | None) -> None:
    """Store a post, unless the group has one with its file already, as it has after a repeated request."""
    run(
        """INSERT INTO posts SELECT NULL, ?, ?, ?, ?, ?
        WHERE NOT EXISTS (SELECT 1 FROM posts WHERE group_id = ? AND file_id = ?)""",
        *(group_id, user_id, text, file_id, file_name),
        *(group_id, file_id),
    )


def latest_posts(group_id: str) -> list[dict[str, Any]]:
    return run(
        """SELECT posts.id, text, name AS author, file_id, file_name, files.status AS file_status,
            (SELECT id FROM files WHERE id = avatar_id AND status = 'approved') AS avatar_id
        FROM posts JOIN users ON users.id = user_id LEFT JOIN files ON files.id = file_id
        WHERE group_id = ? ORDER BY posts.id DESC LIMIT 50""",
        group_id,
    )
