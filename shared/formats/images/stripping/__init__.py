"""Copies a file through an allow-list of its parts, leaving the compressed pixels untouched.

Of all metadata, only the orientation and a cleaned colour profile survive, since they change how it looks.
A file that is malformed, or plainly cut short, raises `Undecodable`.
"""
