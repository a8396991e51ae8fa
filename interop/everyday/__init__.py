"""Everyday programs against the real `lictor` binary. See docs/everyday-tools.md."""
