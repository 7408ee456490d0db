"""Counts over whole images on the terminal."""

from collections.abc import Mapping

from rich.table import Table

from boxscore.engine.cutoffs import Cutoff
from boxscore.render.terminal import percent, table


def images_table(cutoffs: Mapping[str, Cutoff]) -> Table:
    rows = (
        (name, each.tp, each.fp, each.fn, each.tn, percent(each.accuracy), percent(each.false_alarm_rate))
        for name, each in cutoffs.items()
    )
    return table(["Whole images", "TP", "FP", "FN", "TN", "Accuracy", "False alarms"], rows)
