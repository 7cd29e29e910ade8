"""The decode loop, and reading existing text."""
