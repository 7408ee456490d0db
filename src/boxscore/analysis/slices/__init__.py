"""Slices: the parts of a set, by any trait of images or objects, in which a detector does worse."""
