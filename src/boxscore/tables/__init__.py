"""The schema, and the tables that every stage works on."""
