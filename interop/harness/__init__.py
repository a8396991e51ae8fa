"""Drives real agent runtimes against a real host, with a scripted model. See docs/runtimes.md."""
