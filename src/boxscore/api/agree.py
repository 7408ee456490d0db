"""`agree`: two sets of shapes in, their agreement out."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Message, Remedy
from boxscore._util.numbers import number
from boxscore._util.options import documented
from boxscore._util.wording import counted, format_list
from boxscore.analysis.agreement.agreement import Agreement
from boxscore.analysis.agreement.partners import Partners
from boxscore.engine.setup import set_up_matching
from boxscore.loading.checks.problems import warn_of
from boxscore.loading.either_side import EitherSide
from boxscore.loading.examination import pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.benchmarks import COCO
from boxscore.protocols.rules import Metric
from boxscore.tables.inputs import DetectionsInput, TruthInput

RANKING_OPTIONS = "max_dets", "area_ranges", "recall_grid"
_RULES = replace(
    COCO,
    name="agreement",
    iou_thresholds=(0.5,),
    max_dets=(),
    area_ranges=COCO.area_ranges[:1],
    metrics=(Metric("AP"),),
)
_USUAL_SCORE = 0.5


@documented(Options)
def agree(
    a: TruthInput | DetectionsInput,
    b: TruthInput | DetectionsInput,
    *,
    score: float | None = None,
    **options: Unpack[Options],
) -> Agreement:
    """Tell how far the shapes `b` agree with `a`. Neither needs scores, and their order plays no part.

    Shapes of one class are paired so that there are as many pairs as possible, with the most overlap. The
    options are those of `evaluate`, with `a` as the truth and one `iou`, by default 0.5.

    Args:
        score: The lowest score that counts, on a side that has scores. If both have, the default is 0.5,
            and a shape down to half of it may still be a partner. Otherwise all count by default.

    Returns:
        The counts with precision, recall and F1, overall and by class, the confusions and the drift.

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.

    >>> agreed = agree("examples/shapes/truth.json", "examples/shapes/truth.json")
    >>> agreed.f1, agreed.fp, agreed.fn
    (1.0, 0, 0)
    """
    for name in RANKING_OPTIONS:
        if options.get(name) is not None:
            raise InputError(Remedy(name, sentence="Agreement has no ranking, so leave out {}."))
    score = None if score is None else number("score", score)
    loader, rules = Loader.for_protocol(_RULES, options)
    if len(rules.iou_thresholds) > 1:
        raise InputError(Remedy("iou", sentence="Agreement takes one threshold in {}."))
    loader = replace(loader, reader=(reader := EitherSide()))
    first = loader.truth(a)
    second = loader.detections(b, first)
    if options.get("unknown_images") is None and not reader.lists_images and loader.listed_images is None:
        rules = replace(rules, unknown_images="background")
    # The checks for misread input rest on an ordinary evaluation.
    checked = pair_all(loader, first, [second], rules, ranked=False)[0].result(rules)

    scores = reader.scores_of(checked.tables.truth), reader.scores_of(checked.tables.detections)
    scored = sum(each is not None for each in scores)
    if score is not None and not scored:
        raise InputError(Remedy("score", sentence="Neither side has scores, so leave out {}."))
    score = _USUAL_SCORE if score is None and scored == 2 else score
    partners = Partners(set_up_matching(checked.tables, rules), scores, score)
    warn_of(checked.doubts)
    warnings = (*checked.warnings, *_foreign_classes(partners))
    return Agreement.of(
        partners, score=score, assumptions=checked.assumptions, warnings=warnings, doubts=checked.doubts
    )


def _foreign_classes(partners: Partners) -> list[str]:
    classes = partners.b.table.classes
    is_foreign = np.array(classes.unlabelled or False)
    counts = np.bincount(partners.b.table.label[partners.only_b], minlength=len(classes)) * is_foreign
    if not counts.any():
        return []
    names = sorted(map(classes.name, np.flatnonzero(counts).tolist()))
    return [
        Message(
            f"A does not know the classes of {counted(int(counts.sum()), 'shape')} of B "
            f"({format_list(names)}), which count as disagreements.",
            Remedy("class_map", sentence="Pair them with {},"),
            Remedy("ignore", sentence="or leave them out with {}."),
        )
    ]
