"""Fitting and measuring probes."""
