"""Inputs in, results out: the functions that `boxscore` exports."""
