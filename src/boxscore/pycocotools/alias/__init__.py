"""`install` puts this folder on `sys.path`, which spawned workers inherit."""
