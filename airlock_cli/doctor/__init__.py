"""Checks a running Airlock from outside, as a browser meets it."""
