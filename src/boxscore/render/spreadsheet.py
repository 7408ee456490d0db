"""A result as CSV."""

import csv
import io

from boxscore._util.files import spreadsheet_text
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore.engine.result import Result

# A table to which someone has added a column is theirs.
CLASSES_CSV = OutputKind(
    "table of classes", starting_with(r"name,ap,objects,detections,tp,fp,fn(,ap@[-.\de]+)*\r?\n")
)


def classes_csv(result: Result) -> str:
    """Return a row for each class, with an empty cell where AP is undefined."""
    output = io.StringIO()
    writer = csv.writer(output)
    counts = "objects", "detections", "tp", "fp", "fn"
    ious = result.protocol.iou_thresholds
    writer.writerow(["name", "ap", *counts, *(f"ap@{iou:g}" for iou in ious if len(ious) > 1)])
    for scores in result.classes.values():
        ap, *aps = (ap if scores.objects else "" for ap in (scores.ap, *scores.ap_by_iou.values()))
        writer.writerow(
            [
                spreadsheet_text(scores.name),
                ap,
                *(getattr(scores, name) for name in counts),
                *aps * (len(ious) > 1),
            ]
        )
    return output.getvalue()
