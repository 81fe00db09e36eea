"""Finds listed words in text. It loads numpy, so it is imported only once some list has words."""
