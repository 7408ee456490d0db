"""`install` puts this folder on the import path, for child processes and for version checks."""
