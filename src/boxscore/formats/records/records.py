"""`Records`: a table that is being read, with all that is known about it."""

from dataclasses import field
from functools import cached_property
from typing import Any

import pyarrow as pa

from boxscore._util.frozen import frozen
from boxscore.formats.options import ReadOptions
from boxscore.formats.records.columns import Columns
from boxscore.formats.records.documents import DOCUMENT
from boxscore.formats.records.layouts import Layout
from boxscore.formats.records.nesting import Leaf, leaves_of
from boxscore.formats.tabular.sheet import Sheet, origin_of

Roles = dict[str, str]
"""For each column of the plain table, the path of the field that fills it."""


@frozen
class Records:
    table: pa.Table
    layout: Layout
    options: ReadOptions
    findings: dict[str, Any] = field(default_factory=dict)
    """What the steps of reading learn, as fields of a `Source`."""
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def origin(self) -> Sheet:
        return origin_of(self.table)

    @property
    def name(self) -> str:
        return self.origin.name

    @cached_property
    def leaves(self) -> list[Leaf]:
        return list(leaves_of(self.table.schema))

    @cached_property
    def given(self) -> Columns:
        return Columns.of(self.options)

    @property
    def is_document(self) -> bool:
        return DOCUMENT in (self.table.schema.metadata or {})
