"""Moves a site's old files into Airlock, for `airlock migrate`."""
