"""Anything in, a checked dataset out."""
