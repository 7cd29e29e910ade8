"""The screens of `replay`: lists, and the player."""
