"""Readers turn views into passages, which then meet every check that a text file's do."""
