"""From two LVIS files to all 13 metrics."""

from dataclasses import replace

from benchmarks.suites import files
from benchmarks.workloads import LVIS

WORKLOADS = (LVIS,)


def contenders(workload):
    return files.contenders(replace(workload, protocol="lvis", iou_type="bbox"))
