"""The formats that hold one object a line, on one shared tokeniser."""
