"""Records of any shape: flat or nested, from any container, with fields of any name.

`reading` and `any_layout` take them through four steps:

1. `sources` loads them as an Arrow table.
2. `choice` finds the fields that one of the `layouts`, or the user, names.
3. `boxes`, `images`, `roles` and `lone_class` recognise the other fields.
4. `flattening` makes the plain table of one object a row, which `tabular` reads.
"""
