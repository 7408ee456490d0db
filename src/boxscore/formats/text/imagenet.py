"""The ImageNet devkit's results: one file of `image_index class_id score left top right bottom`."""

from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.formats.options import ReadOptions
from boxscore.formats.side_files.names import read_numbered_image_list
from boxscore.formats.text.labels import classes_of, text_files, whole_number
from boxscore.formats.text.lines import LineIds, read_lines, skipping_faulty_lines
from boxscore.tables.catalogues import Images
from boxscore.tables.keys import number_keys
from boxscore.tables.objects import Detections
from boxscore.tables.shapes import Boxes


@skipping_faulty_lines
def read_detections(path: Path, options: ReadOptions, skipped: LineIds) -> Detections:
    if options.image_list is None:
        raise InputError(
            f"{path}: ImageNet results name each image by its index.",
            Remedy(
                "image_list", sentence="Give the devkit's list of `name index`, such as val.txt, with {}."
            ),
        )
    lines = read_lines(text_files(path, options), skipped, 6)
    expected = "A line of ImageNet results is `image_index class_id score left top right bottom`."
    values = lines.matrix(6, expected)
    indices = [whole_number(text) for text in lines.texts]
    class_ids = values[:, 0]
    not_whole = (class_ids != class_ids.round()) | (np.abs(class_ids) >= 2**53)
    lines.refuse(lines.with_text([index is None for index in indices]) | not_whole, expected)

    listed = read_numbered_image_list(options.image_list)
    keys = {place if index is None else index: key for place, (key, index) in enumerate(listed, 1)}
    lines.refuse(
        lines.with_text([index not in keys for index in indices]),
        f"{options.image_list} has no image with this index. Give the list that the results were made for.",
    )
    image_keys, image = number_keys("images", [keys[index] for index in indices if index is not None])
    ids, positions = number_keys("classes", class_ids.astype(np.int64))
    classes, label = classes_of([str(number) for number in ids], positions)
    layout = options.boxes or "xyxy"
    return Detections(
        source=lines.source(path, "imagenet", layout, file_per_image=False),
        images=Images(image_keys),
        classes=classes,
        image=image[lines.text],
        label=label,
        boxes=Boxes.from_layout(values[:, 2:], layout),
        score=values[:, 1].copy(),
    )
