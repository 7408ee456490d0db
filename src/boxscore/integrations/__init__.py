"""Adapters to other frameworks. Each imports its framework, so none is imported here."""
