"""The fault run: traffic through real hosts while everything around them fails.

See docs/how-it-works/fault-run.md.
"""
