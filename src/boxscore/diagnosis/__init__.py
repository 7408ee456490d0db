"""Checks of the input that return a list of problems."""
