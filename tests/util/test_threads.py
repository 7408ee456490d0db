import time

import pytest

from boxscore._util.threads import in_parallel, streamed


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_answers_and_faults_come_in_the_order_of_the_tasks(monkeypatch, threads):
    monkeypatch.setenv("BOXSCORE_THREADS", threads)

    def work(task):
        time.sleep(0.002 * (task % 3 == 0))
        if task >= 30:
            raise ValueError(task)
        return -task

    assert in_parallel(work, range(30)) == list(streamed(work, range(30))) == [-task for task in range(30)]
    with pytest.raises(ValueError, match="30"):
        in_parallel(work, range(60))
