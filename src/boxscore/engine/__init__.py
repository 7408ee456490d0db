"""Matching, accumulation and results: one engine for every protocol."""
