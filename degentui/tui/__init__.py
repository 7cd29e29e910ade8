"""The chat and replay screens."""
