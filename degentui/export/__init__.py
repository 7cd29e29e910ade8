"""Recordings, lists and figures as files to send to someone."""
