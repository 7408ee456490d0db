"""Records of any shape: flat or nested, from any container, with fields of any name.

`sources` gives them as an Arrow table. A `Layout`, the user's `Columns` or else `roles` says which field is
what, and `flattening` makes the plain table of one object a row that `tabular` reads.
"""
