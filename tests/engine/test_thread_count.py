"""Results do not depend on how work is split between threads."""

import numpy as np
import pytest

import boxscore
from benchmarks import workloads
from boxscore._util.threads import TASK_ROWS

WORKLOAD = workloads.Workload("split", images=500, classes=4, objects=20, detections=300, polygons=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workloads, "CACHE", tmp_path_factory.mktemp("workloads"))
        return WORKLOAD.files


def everything(result):
    verdicts, samples = result.verdicts(), result.ranking.sampled()
    return [dict(result.metrics), vars(result.totals), vars(verdicts), vars(samples)]


@pytest.mark.parametrize("protocol", ["coco", "voc12", "ultralytics"])
def test_any_number_of_threads_gives_the_same_bits(files, protocol, monkeypatch):
    outputs = []
    for threads in "1", "2", "7":
        monkeypatch.setenv("BOXSCORE_THREADS", threads)
        result = boxscore.evaluate(*files, protocol=protocol)
        outputs.append(everything(result))
    assert len(result.tables.detections) > 4 * TASK_ROWS
    assert 0 < result.map < 1
    np.testing.assert_equal(outputs[1], outputs[0])
    np.testing.assert_equal(outputs[2], outputs[0])
