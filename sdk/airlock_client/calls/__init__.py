"""The API's calls, by subject. Each is written once, and serves both clients."""
