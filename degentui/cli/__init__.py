"""A thin module for each command. Heavy imports wait until a command runs."""
