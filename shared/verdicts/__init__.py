"""Giving a stored upload the verdict that follows from what is known now, whatever has changed."""
