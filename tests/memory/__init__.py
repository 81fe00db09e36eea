"""In-memory gateways, a clock and a runner, on which the whole app runs in one thread."""
