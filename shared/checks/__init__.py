"""Checks look at a file or at its views, and return findings. They decide nothing."""
