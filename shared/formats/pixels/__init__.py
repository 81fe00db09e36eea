"""Decoded pixels, and the views and previews that are made from them. Images and PDFs share these."""
