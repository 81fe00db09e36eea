"""The local stack: a Functions host, an emulator and the services around them. Never deployed."""
