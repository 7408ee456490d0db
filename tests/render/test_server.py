"""`boxscore view` and its server, on 127.0.0.1. The page at work is tested in tests/extras."""

import io
import signal
import subprocess
import sys
import zlib
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from PIL import Image

from boxscore.render.report.server import Server
from tests.analysis.examples import BLURRY, PICTURES, SHARP, TRUTH
from tests.cli.test_analyses import run
from tests.render.pages import named, serving

NAMES = ["a.png", "b.tif", "link.png", "../private.png", "text.png", "turned.jpg"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (pictures := tmp_path_factory.mktemp("set") / "pictures").mkdir()
    for name in "a.png", "b.tif", "unlisted.png", "../private.png":
        Image.new("RGB", (2000, 1000)).save(pictures / name)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100)).save(pictures / "turned.jpg", exif=exif)
    (pictures / "link.png").symlink_to("../private.png")
    (pictures / "text.png").write_text("<script>private</script>")
    return pictures


@pytest.fixture(scope="module")
def server(folder):
    with serving(named(["cat"], NAMES), folder) as running:
        yield running


def get(port, path, host=None, method="GET"):
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request(method, path, headers={} if host is None else {"Host": host})
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def inside(server, name, **options):
    return get(server.server_address[1], f"/{server.token}/{name}", **options)


def test_it_serves_the_page_and_its_parts_on_this_machine_alone(server):
    status, page, headers = inside(server, "")
    assert (server.server_address[0], status, page.strip()[:15]) == ("127.0.0.1", 200, b"<!doctype html>")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; ")
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("no-referrer", "nosniff")
    assert b'"a.png"' in zlib.decompress(inside(server, "parts/truth")[1])


def test_pictures_come_at_full_size_and_as_they_were_labelled(server, folder):
    assert inside(server, "pictures/0")[1] == (folder / "a.png").read_bytes()
    for number, size in (1, (2000, 1000)), (5, (200, 100)):
        picture = Image.open(io.BytesIO(inside(server, f"pictures/{number}")[1]))
        assert (picture.format, picture.size, dict(picture.getexif())) == ("JPEG", size, {})


def test_it_refuses_a_missing_or_wrong_token(server):
    token = server.token
    for path in (
        "/",
        "/pictures/0",
        "//pictures/0",
        f"/{token[:-1]}/",
        f"/{token}x/",
        f"/?{token}/",
        "/%C3%A9/",
    ):
        status, body, _ = get(server.server_address[1], path)
        assert (status, token.encode() in body) == (403, False)
    with Server() as other:
        assert len(other.token) >= 32
        assert other.token != token


@pytest.mark.parametrize("host", ["example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""])
def test_it_refuses_a_foreign_host(server, host):
    assert inside(server, "", host=host)[0] == 403


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:1", "[::1]:9000"])
def test_a_tunnel_may_change_the_port(server, host):
    assert inside(server, "", host=host)[0] == 200


def test_it_serves_nothing_else_from_disk(server, folder):
    by_name = "a.png", "unlisted.png", "../private.png", "%2e%2e/private.png", folder / "a.png", "0/../1"
    by_number = 2, 3, 4, 6, -1, "00", "9" * 5000, ""
    for name in *(f"pictures/{each}" for each in by_name + by_number), "a.png", "parts/../page.css", "../":
        assert inside(server, name)[0] == 404, name
    assert inside(server, "", method="POST")[0] == 501


def test_a_picture_that_becomes_a_link_is_no_longer_served(tmp_path):
    (pictures := tmp_path / "pictures").mkdir()
    for path in pictures / "one.png", tmp_path / "private.png":
        Image.new("RGB", (200, 100)).save(path)
    with serving(named(["cat"]), pictures) as server:
        assert inside(server, "pictures/0")[0] == 200
        (pictures / "one.png").unlink()
        (pictures / "one.png").symlink_to(tmp_path / "private.png")
        assert inside(server, "pictures/0")[0] == 404


def test_a_busy_port_is_refused(server):
    refusal = run("view", TRUTH, SHARP, "--port", server.server_address[1], status=2).stderr
    assert "Cannot listen on port" in refusal
    assert "--port" in refusal


@pytest.mark.parametrize(
    ("models", "title"), [([SHARP], "sharp.json"), ([BLURRY, SHARP], "blurry against sharp")]
)
def test_the_command_prints_its_address_and_stops_on_ctrl_c(models, title):
    command = [sys.executable, "-m", "boxscore", "view", TRUTH, *models, "--images", PICTURES]
    with subprocess.Popen(
        [*command, "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert address.hostname == "127.0.0.1"
            assert f"<title>{title} · boxscore" in get(address.port, address.path)[1].decode()
            # A browser keeps its connections open, which must not hold the command up.
            with closing(HTTPConnection("127.0.0.1", address.port)) as idle:
                idle.connect()
                process.send_signal(signal.SIGINT)
                assert (process.wait(10), process.stderr.read()) == (0, "Press Ctrl-C to stop.\n")
        finally:
            process.kill()
