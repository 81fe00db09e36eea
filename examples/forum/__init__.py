"""A small forum whose files are kept by Airlock. docs/integrating.md walks through it."""
