"""The report and the server of `view`, under a cap on memory and time. The server is on 127.0.0.1."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

from boxscore.render.report import server
from boxscore.render.report.contents import MOST_BOXES_IN_A_FILE
from tests.analysis.examples import SHARP, TRUTH
from tests.render.pages import data_of, named, part_of, serving
from tests.robustness.capped import perfect_pair, succeeded, viewing


def get(address, name="", headers=()):
    with closing(HTTPConnection("127.0.0.1", address.port, timeout=60)) as connection:
        connection.request("GET", address.path + name, headers=dict(headers))
        response = connection.getresponse()
        return response.status, response.read()


@pytest.fixture(scope="module")
def large_set(tmp_path_factory):
    """More boxes than a file holds: each object has a hit and 99 detections of lower scores."""
    folder, rng, count = tmp_path_factory.mktemp("large"), np.random.default_rng(0), 7000
    truth = {"image": np.arange(count) // 2, "class": rng.integers(0, 20, count)}
    truth |= {name: 20 + 200 * rng.random(count) for name in "xywh"}
    found = {name: column.repeat(100) for name, column in truth.items()}
    rank = np.tile(np.arange(100), count)
    found |= {"x": found["x"] + 10 * rank, "score": (1 + rng.random(len(rank))) / (2 + 4 * rank)}
    for name, columns in ("gt", truth), ("dt", found):
        parquet.write_table(pa.table(columns), folder / f"{name}.parquet")
    return folder / "gt.parquet", folder / "dt.parquet", "--iou", 0.5, "--resamples", 20


def test_a_report_of_a_large_set_is_cut_to_its_limit(large_set, tmp_path):
    succeeded("eval", *large_set, "--report", page := tmp_path / "report.html")
    assert data_of(page)["models"][0]["isCut"]
    held = len(part_of(page, "truth")["image"]) + len(part_of(page, "detections/0")["image"])
    assert 0.9 * MOST_BOXES_IN_A_FILE < held <= MOST_BOXES_IN_A_FILE
    assert page.stat().st_size < 15_000_000


def test_a_large_set_is_served(large_set):
    with viewing(*large_set) as address:
        for name in "", "parts/truth", "parts/traits", "parts/detections/0", "parts/verdicts/0/0":
            assert get(address, name)[0] == 200


def test_a_report_does_without_attributes_that_are_past_their_limit(tmp_path):
    records = [{"image_id": row // 10, "bbox": [row % 10 * 9, 0, 8, 8], f"k{row}": 1} for row in range(5000)]
    names = [path.name for path in perfect_pair(tmp_path, records)]
    succeeded("eval", *names, "--report", "report.html", cwd=tmp_path)
    assert "There are no slices. gt.json has 5,000 different" in (tmp_path / "report.html").read_text("utf-8")


def with_pictures(folder, sides):
    """Return the arguments for a set of square pictures, which are tiny as files."""
    (folder / "pictures").mkdir()
    for side in set(sides):
        Image.new("1", (side, side)).save(folder / f"{side}.tif", compression="group4")
    for key, side in enumerate(sides):
        (folder / "pictures" / f"{key}.tif").hardlink_to(folder / f"{side}.tif")
    records = [{"image_id": key, "bbox": [1, 2, 30, 40]} for key in range(len(sides))]
    paths = perfect_pair(folder, records, of_image=lambda key: {"file_name": f"{key}.tif"})
    return *paths, "--images", folder / "pictures"


def test_huge_pictures_in_a_report(tmp_path):
    arguments = with_pictures(tmp_path, [13_000, 13_000, 14_000])
    warnings = succeeded("eval", *arguments, "--report", page := tmp_path / "report.html").stderr
    assert "more than 178,956,970 pixels are not shown, which left out 2.tif" in " ".join(warnings.split())
    assert len(data_of(page)["pictures"]) == 2


def test_huge_pictures_that_are_asked_for_at_once(tmp_path):
    with viewing(*with_pictures(tmp_path, [8000] * 6 + [14_000])) as address, ThreadPoolExecutor(7) as pool:
        statuses = pool.map(lambda number: get(address, f"pictures/{number}")[0], range(7))
        assert list(statuses) == [200] * 6 + [404]


def test_long_requests():
    with viewing(TRUTH, SHARP) as address:
        assert get(address, "a" * 65_536)[0] == 414
        assert get(address, headers={"Note": "a" * 65_536})[0] == 431
        assert get(address, headers={f"Note-{number}": "a" for number in range(101)})[0] == 431
        assert get(address)[0] == 200


def test_many_stalled_connections():
    with viewing(TRUTH, SHARP) as address:
        with ExitStack() as stalled:

            def stall():
                return stalled.enter_context(socket.create_connection(("127.0.0.1", address.port), 60))

            for _ in range(server.MOST_CONNECTIONS):
                stall().sendall(b"GET /")
            for _ in range(300):
                answer = stall().recv(1000)
                assert answer.startswith(b"HTTP/1.1 503 ")
                assert b"at most 64 connections" in answer
        deadline = time.monotonic() + 30
        while not is_served(address):
            assert time.monotonic() < deadline


def is_served(address):
    try:
        return get(address)[0] == 200
    except ConnectionError:  # A refusal may be closed before it is read.
        return False


def test_a_silent_connection_is_closed(monkeypatch):
    assert server._Handler.timeout == 120
    monkeypatch.setattr(server._Handler, "timeout", 0.05)
    with serving(named(["cat"])) as running, socket.create_connection(running.server_address, 10) as silent:
        assert silent.recv(1) == b""


def test_a_part_that_needs_more_memory_than_there_is(monkeypatch):
    def exhausted(name):
        raise MemoryError

    with serving(named(["cat"])) as running:
        monkeypatch.setattr(running, "content", exhausted)
        status, reason = get(urlsplit(running.address), "parts/truth")
    assert (status, b"not enough memory" in reason) == (503, True)
