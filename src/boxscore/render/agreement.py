"""An agreement on the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from boxscore._util.wording import counted
from boxscore.analysis.agreement.agreement import Agreed, Agreement
from boxscore.analysis.agreement.drift import TIGHT_IOU
from boxscore.analysis.agreement.partners import Party
from boxscore.render.terminal import Row, more_rows, percent, plain, table, title
from boxscore.render.whole_images import images_table
from boxscore.render.wording import at_overlap, reading_of

_MOST_CLASSES, _MOST_CONFUSIONS = 20, 5
# With more of the pairs below a tight overlap, the two sides are said to differ.
_FEW_LOOSE = 0.1


def agreement_summary(agreed: Agreement, *, all_classes: bool = False, hint: str = "") -> RenderableType:
    partners, shape = agreed.partners, agreed.protocol.shape
    ranked = sorted(agreed.classes.items(), key=lambda entry: (-entry[1].fp - entry[1].fn, -entry[1].tp))
    rows = [_row(*entry) for entry in ranked[: None if all_classes else _MOST_CLASSES]]
    headings = ["Class", "F1", "Prec", "Rec", "Both", "Only B", "Only A", shape.similarity, "Count error"]
    return Group(
        plain(
            f"Agreement of {shape.plural} at {at_overlap(agreed.protocol)}, "
            f"in {counted(len(agreed.tables.images), 'image')}",
            "bold",
        ),
        *(
            plain(_side(name, party, agreed.score), "dim")
            for name, party in (("A", partners.a), ("B", partners.b))
        ),
        *(plain(note, "dim") for note in agreed.assumptions),
        "",
        title(
            f"F1 {percent(agreed.f1, 2)}%" if agreed.classes else "No shape counts on either side.",
            f"precision {percent(agreed.precision)}, recall {percent(agreed.recall)}" * bool(rows),
        ),
        *_drift(agreed),
        "",
        table(headings, [_row("(all)", agreed), *rows]),
        *[plain(more_rows(len(ranked) - len(rows), hint), "dim")] * (len(rows) < len(ranked)),
        *_confusions(agreed),
        "",
        images_table({"with any shape": agreed.images}),
        "",
        plain(
            f"In percent, with A as the truth. {shape.similarity} is the pairs' mean. "
            "The count error is the mean difference in an image's number of shapes.",
            "dim",
        ),
    )


def _side(name: str, party: Party, score: float | None) -> str:
    kept = (
        "all count, whatever their scores"
        if score is None
        else f"{party.counts.sum():,} score at least {score:g}"
    )
    return (
        f"{name}: {party.table.source.name}, {reading_of(party.table, 'shape')}, "
        f"{'without scores' if party.scores is None else kept}"
    )


def _drift(agreed: Agreement) -> Iterator[RenderableType]:
    drift, shape = agreed.drift, agreed.protocol.shape
    if not drift.pairs:
        return
    is_loose = drift.loose > _FEW_LOOSE
    yield plain(
        f"B's {shape.plural} {'are loose against' if is_loose else 'lie tightly on'} A's.",
        "bold yellow" if is_loose else "",
    )
    yield plain(
        f"  {percent(drift.loose, 0)}% of {counted(drift.pairs, 'pair')} have an {shape.similarity} below "
        f"{TIGHT_IOU:g}, and the median is {drift.median_iou:.2f}."
    )
    yield plain(
        f"  Typically the centre moves by {percent(drift.shift)}% of a side, "
        f"and the size by {drift.size_ratio - 1:+.1%}."
    )
    if agreed.partners.both_scored:
        yield plain(
            f"Scores differ by {drift.score_distance:.3f} on average ({drift.score_change:+.3f} with signs), "
            f"and by {drift.largest_score_distance:.3f} at most."
        )
    if straddling := agreed.partners.straddling:
        yield plain(f"  Pairs that straddle the threshold, and count as agreed: {straddling:,}.")


def _row(name: str, each: Agreed) -> Row:
    shares = map(percent, (each.f1, each.precision, each.recall))
    return name, *shares, each.tp, each.fp, each.fn, percent(each.mean_iou), f"{each.count_error:.2f}"


def _confusions(agreed: Agreement) -> Iterator[RenderableType]:
    if agreed.confusions:
        yield ""
        yield table(["A says", "B says", "Times"], agreed.confusions[:_MOST_CONFUSIONS], text_columns=2)
