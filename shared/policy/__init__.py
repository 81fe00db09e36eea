"""Evidence, rulings, circumstances and rules go in, and a verdict comes out. Nothing here does I/O."""
