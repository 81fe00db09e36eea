"""Runs formats in child processes, each job with a memory cap and a deadline.

This contains accidents and exhaustion. It is no security boundary: a child runs as the app's own user.
"""
