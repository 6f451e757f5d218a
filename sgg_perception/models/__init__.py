"""The networks, and the runtimes that make them fast."""
