"""The tables that every stage works on, and the few tools that all layers share."""
