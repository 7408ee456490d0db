"""A table of facts about images, such as their camera or the weather."""

import os
from dataclasses import replace

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.files import located
from boxscore._util.wording import counted, format_list, in_memory
from boxscore.formats.records.sources import load_table
from boxscore.formats.tabular.attributes import attribute_in, other_columns
from boxscore.formats.tabular.catalogues import images_of
from boxscore.formats.tabular.frames import table_of_frame
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import UNKNOWN
from boxscore.tables.naming import find_images
from boxscore.tables.objects import AnyTable


def with_metadata(table: AnyTable, given: object) -> AnyTable:
    """Give each image the values in its row. They prevail over attributes of the same name."""
    sheet = Sheet(
        load_table(located(given))
        if isinstance(given, str | os.PathLike)
        else table_of_frame(given, in_memory("metadata"))
    )
    listed, image = images_of(sheet)
    columns = {name: attribute_in(sheet, name) for name in other_columns(sheet)}
    if not columns:
        raise InputError(f"{sheet.name} has no column besides the images'. Add one, such as `camera`.")
    rows = np.flatnonzero(image >= 0)
    first = np.full(len(listed) + 1, UNKNOWN)
    first[image[rows[::-1]]] = rows[::-1]
    for name, column in columns.items():
        differs = (image >= 0) & (column == column) & (column != column[first[image]])
        sheet.refuse(
            differs, name, "An earlier row of the same image has another value. Keep one row an image."
        )

    found = np.array(find_images(listed, table.images), np.int32)
    if (found == UNKNOWN).all():
        raise InputError(
            f"{sheet.name} fits no image of {table.source.name}: "
            f"it has {format_list(listed.all_names(), 3)}, "
            f"against {format_list(table.images.all_names(), 3)}. Name the images alike."
        )
    position = np.full(len(table.images), UNKNOWN)
    position[found[found != UNKNOWN]] = np.flatnonzero(found != UNKNOWN)
    images = replace(
        table.images, attributes=table.images.attributes | Attributes.of(columns).take(first[position])
    )
    if listed.splits:
        images = replace(
            images, splits=[listed.splits[at] if at != UNKNOWN else "" for at in position.tolist()]
        )
    table = replace(table, images=images)
    if lacking := int((position == UNKNOWN).sum()):
        table = table.assuming(f"{sheet.name} has no row for {counted(lacking, 'image')}.")
    return table
