"""Plays a whole forum against the real app, in memory, and checks its guarantees after every step."""
