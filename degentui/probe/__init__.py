"""The heads, the hook, and probe folders."""
