"""Seeded fuzzing. An input follows from its target's name and its number, so any finding can be replayed."""
