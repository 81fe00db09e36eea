"""Findings and rules go in, the site's and a space's, and a verdict comes out. Nothing here does I/O."""
