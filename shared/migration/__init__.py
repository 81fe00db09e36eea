"""Opens what earlier releases have stored. No other package knows an older format.

`table.py` upgrades each row when it is first read, and `job.py` reads them all once.
"""
