"""The most that degentui takes in. Each is far above what real use brings."""

LONGEST_TEXT = 4_000_000  # characters pasted, or bytes piped, as a prompt: about a million tokens
LARGEST_JSON = 500_000_000  # characters in a line, or in a file that is one JSON document
DEEPEST = 100  # levels of lists and objects in a row
TOO_DEEP = f"it is nested more than {DEEPEST} deep. Flatten it, or remove it"
