"""Finds out what Airlock makes of a file, with no stack and no paid call."""
