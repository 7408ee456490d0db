"""Running one input. A target returns False or raises `InputError` to refuse it; all else is a finding."""

import random
import sys
import time
import warnings

from boxscore import InputError
from fuzz import dropin, kernels, parity, rankings, readers, records, scenes

# Each target's inputs in a round: many of the cheap ones, few of those that touch files.
SHARES = {
    kernels.json_records: 208,
    kernels.dict_records: 70,
    kernels.text_lines: 120,
    kernels.decimals: 30,
    kernels.run_length_strings: 170,
    kernels.run_length_counts: 50,
    kernels.dense_masks: 10,
    kernels.polygons: 120,
    kernels.mask_overlaps: 50,
    kernels.mask_arguments: 50,
    kernels.quadrilaterals: 100,
    rankings.trec_lines: 60,
    rankings.document_ids: 20,
    scenes.painted_regions: 30,
    scenes.cut_masks: 6,
    readers.json_pieces: 4,
    readers.coco_files: 2,
    readers.coco_dicts: 4,
    readers.text_files: 2,
    readers.other_files: 2,
    records.record_files: 4,
    records.record_values: 4,
    records.record_pieces: 4,
    records.samples: 4,
    readers.name_files: 2,
    readers.picture_headers: 5,
    rankings.ranking_files: 4,
    scenes.benchmark_files: 2,
    scenes.metadata: 1,
    scenes.protocols: 3,
    scenes.agreement: 1,
    scenes.misread_scenes: 1,
    dropin.drop_in_edits: 2,
    parity.evaluation: 1,
}
TARGETS = {target.__name__: target for target in SHARES}
SLOW_SECONDS = 10


def is_accepted(target, number, folder):
    """Run a target's numbered input, and raise what it finds: an error, a warning or a long delay."""
    swallowed, started = [], time.process_time()
    # A failed bounds check in a helper that cannot raise is only reported to this hook.
    hook, sys.unraisablehook = sys.unraisablehook, lambda report: swallowed.append(report.exc_value)
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            warnings.simplefilter("ignore", UserWarning)  # Ours and Pillow's, about the damage.
            accepted = target(random.Random(number), folder) is not False
    except InputError:
        if target is parity.evaluation:
            raise
        accepted = False
    finally:
        sys.unraisablehook = hook
    if swallowed:
        raise swallowed[0]
    assert time.process_time() - started < SLOW_SECONDS, "too slow"
    return accepted
