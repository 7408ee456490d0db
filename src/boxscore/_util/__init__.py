"""Threads, arrays, files and wording: what every layer needs, and nothing about detection."""
