"""Every speed figure of the manual, each beside its peer in the same run."""
