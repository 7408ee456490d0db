from typing import Any, TypeAlias

from boxscore.formats.coco._buffer import *  # noqa: F403

ColumnAt: TypeAlias = Any
MaskRow: TypeAlias = Any
