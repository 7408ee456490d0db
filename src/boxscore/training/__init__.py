"""Scoring batch by batch, inside a training loop."""
