"""Commands, events, the conversation, and the files that hold them."""
