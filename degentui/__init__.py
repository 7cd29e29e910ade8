"""A terminal chat that sees a local language model falling into a loop."""
