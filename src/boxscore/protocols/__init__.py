"""The rules of scoring: their fields, each benchmark's values, and the user's changes to them."""
