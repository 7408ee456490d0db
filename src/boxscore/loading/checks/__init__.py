"""Checks of the input, each of which returns a list of problems."""
