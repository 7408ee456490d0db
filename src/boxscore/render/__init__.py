"""Showing results. Nothing is computed here."""
