"""The `airlock` command, and what it does to a running app or to its storage. Never deployed."""
