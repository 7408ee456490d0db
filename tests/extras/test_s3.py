"""Parquet on an S3 server, which is moto on loopback, gives what it gives on a disk."""

import json
import os
import pickle
import socket
import subprocess
import sys
from contextlib import closing
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import boto3
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from distributed import Client
from pyarrow.parquet import read_table

import boxscore
from boxscore.cli import main
from boxscore.cluster import storage
from boxscore.cluster.connection import local_cluster
from tests.refusals import refused

SHAPES = Path(__file__).parents[2] / "examples/shapes"
TRUTH, DETECTIONS = SHAPES / "truth.json", SHAPES / "sharp.json"
KEY, SECRET = "made-up-key", "made-up-secret"
KINDS = "detections", "objects", "images"
SERVE = """
import sys
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def s3():
    """Start the server, and leave nothing in the environment that could lead to another host."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_") or "proxy" in name.lower()]:
            patch.delenv(name)
        for name, value in {
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
            "DEFAULT_REGION": "us-east-1",
            "ACCESS_KEY_ID": KEY,
            "SECRET_ACCESS_KEY": SECRET,
        }.items():
            patch.setenv(f"AWS_{name}", value)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([sys.executable, "-c", SERVE], **pipes) as server:
            patch.setenv("AWS_ENDPOINT_URL", endpoint := f"http://127.0.0.1:{int(server.stdout.readline())}")
            with closing(boto3.client("s3", endpoint_url=endpoint)) as client:
                yield client
            server.terminate()


class Bucket:
    """Seen through another library than the one that boxscore uses."""

    def __init__(self, s3):
        self.s3, self.name = s3, f"b-{uuid4().hex}"
        s3.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.s3.put_object(Bucket=self.name, Key=key, Body=content)

    def delete(self, key):
        self.s3.delete_object(Bucket=self.name, Key=key)

    def contents(self, prefix=""):
        listed = self.s3.list_objects_v2(Bucket=self.name, Prefix=prefix).get("Contents", [])
        keys = [entry["Key"] for entry in listed if not entry["Key"].endswith("/")]
        return {key: self.s3.get_object(Bucket=self.name, Key=key)["Body"].read() for key in keys}

    def table(self, prefix):
        return pa.concat_tables(read_table(BytesIO(content)) for content in self.contents(prefix).values())


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    """The truth as a file, and the detections as a folder of parts with the litter that Spark leaves."""
    folder = tmp_path_factory.mktemp("disk")
    boxscore.convert(TRUTH, folder / "gt.parquet", "parquet")
    boxscore.convert(DETECTIONS, whole := folder / "dt.parquet", "parquet", truth=TRUTH)
    rows = pd.read_parquet(whole)
    for number, name in enumerate(["run=a b/0.parquet", "run=c/0.parquet", "run=c/.hidden.parquet"]):
        (folder / "dt" / name).parent.mkdir(parents=True, exist_ok=True)
        rows[number % 2 :: 2].to_parquet(folder / "dt" / name, index=False)
    (folder / "dt/_SUCCESS").touch()
    return folder


@pytest.fixture
def bucket(s3, disk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bucket = Bucket(s3)
    for file in filter(Path.is_file, disk.rglob("*")):
        bucket.put(file.relative_to(disk).as_posix(), file.read_bytes())
    yield bucket
    assert not list(tmp_path.iterdir())  # No address was taken for a local path.


@pytest.fixture(scope="module")
def client(s3):
    with local_cluster(n_workers=1) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("name", ["dt.parquet", "dt/"])
def test_a_file_or_folder_scores_as_on_a_disk(bucket, disk, name):
    expected = boxscore.evaluate(disk / "gt.parquet", disk / name)
    done = run("eval", bucket / "gt.parquet", bucket / name, "--json")
    assert json.loads(done.stdout)["metrics"] == expected.to_json()["metrics"]
    assert expected.map > 0.6
    # Attributes are read on demand. `Path` drops a slash.
    result = boxscore.evaluate(Path(bucket / "gt.parquet"), bucket / name)
    assert result.table("detections") == expected.table("detections")


def test_metadata_and_mistakes(bucket):
    images = boxscore.evaluate(TRUTH, DETECTIONS).to_frame("images")[["image"]]
    bucket.put("cameras.parquet", images.assign(camera="north").to_parquet())
    for _ in range(2):
        flags = "--metadata", bucket / "cameras.parquet", "-o", bucket / "m.parquet"
        done = run("mistakes", TRUTH, DETECTIONS, *flags)
        assert f"to {bucket / 'm.parquet'}" in done.stderr
    assert set(bucket.table("m.parquet")["camera"].to_pylist()) == {"north"}


def test_convert_replaces_only_what_overwrite_names(bucket, disk):
    key = "new/100% #1 é.parquet"
    assert f"to {bucket / key} as" in run("convert", TRUTH, bucket / key, "--to", "parquet").stdout
    assert bucket.contents("new") == {key: (disk / "gt.parquet").read_bytes()}
    before = bucket.contents()
    for source, target, overwrite, message in [
        (DETECTIONS, key, False, "exists already"),
        (DETECTIONS, "dt", True, "it is a folder"),
        (bucket / key, key, True, "is one of the inputs"),
        (bucket / "dt/", "dt/_SUCCESS", True, "is one of the inputs"),
        (SHAPES / "absent.json", key, True, "no such file"),
    ]:
        with refused(message):
            boxscore.convert(source, bucket / target, "parquet", overwrite=overwrite)
    assert bucket.contents() == before
    boxscore.convert(bucket / "dt.parquet", bucket / key, "parquet", overwrite=True)
    assert bucket.table("new") == read_table(disk / "dt.parquet")


def test_tables_of_one_process_and_of_a_cluster_replace_each_other(bucket, disk, client, monkeypatch):
    expected = boxscore.evaluate(disk / "gt.parquet", disk / "dt")
    bucket.put("t/notes.txt", b"mine")
    for scheduler, rows, count in (None, 0, 3), (client, 100, 4), (client, 10_000, 3), (None, 0, 3):
        monkeypatch.setattr(storage, "TASK_ROWS", rows)
        result = boxscore.evaluate(
            bucket / "gt.parquet", bucket / "dt", client=scheduler, tables=bucket / "t"
        )
        assert result.metrics == expected.metrics
        assert len(bucket.contents("t/")) == count + 1
        for kind in KINDS:
            assert bucket.table(f"t/{kind}.parquet") == expected.table(kind)
    assert bucket.contents("t/n") == {"t/notes.txt": b"mine"}


def test_tables_replace_nothing_else(bucket):
    assert f"to {bucket / 't'}\n" in run("eval", TRUTH, DETECTIONS, "--tables", bucket / "t/").stderr
    before = bucket.contents()
    for key, message in [
        ("u", "it is a file"),
        ("u/images.parquet", "is not recognised as a table of images"),
        ("u/objects.parquet/part-00000.parquet", "holds part-00000.parquet"),
        ("u/objects.parquet/kept/part-00000.parquet", "holds kept"),
        ("t/objects.parquet/notes.txt", "holds notes.txt"),
    ]:
        bucket.put(key, before["gt.parquet"])
        with refused(message):
            boxscore.evaluate(TRUTH, DETECTIONS, tables=bucket / key[0])
        bucket.delete(key)
    with refused("detections.parquet is one of the inputs"):
        boxscore.evaluate(TRUTH, bucket / "t/detections.parquet", tables=bucket / "t")
    assert bucket.contents() == before


@pytest.fixture
def silent_endpoint():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{taken.getsockname()[1]}"


def test_a_worker_that_fails_leaves_the_old_tables(bucket, disk, client, silent_endpoint):
    boxscore.evaluate(TRUTH, DETECTIONS, tables=bucket / "t")
    before = bucket.contents()
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    client.run(lambda: os.environ.update(AWS_ENDPOINT_URL=silent_endpoint))
    try:
        with refused("the store does not answer"):
            boxscore.evaluate(TRUTH, disk / "dt.parquet", client=client, tables=bucket / "t")
    finally:
        client.run(lambda: os.environ.update(AWS_ENDPOINT_URL=endpoint))
    assert bucket.contents() == before


def test_no_credentials_travel_to_the_workers(bucket):
    assert KEY.encode() not in pickle.dumps(storage.Storage.of(bucket / "dt", None))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("B/absent.parquet", "absent.parquet: there is no such file"),
        ("B/absent.parquet --scheduler local", "absent.parquet: there is no such file"),
        ("s3://absent/dt.parquet", "there is no bucket called absent"),
        ("B/dt --tables s3://absent/t", "there is no bucket called absent"),
        ("B/dt/_SUCCESS", "Only Parquet is read from S3"),
        ("B/dt --dt-format csv", "only Parquet is read from S3"),
        *((f"B/dt --{flag} B/a.html", "Give a local path") for flag in ("csv", "images", "plots", "report")),
        (f"s3://{KEY}:{SECRET}@absent/dt.parquet", "no credentials"),
        (f"B/dt --tables B/t?key={SECRET}", "no credentials"),
        ("B/dt/../dt.parquet", "Write an S3 address as"),
        ("B/dt --tables gs://absent/t", "gs:// addresses are not supported"),
    ],
)
def test_refusals(bucket, arguments, message):
    done = run("eval", TRUTH, *arguments.replace("B/", bucket / "").split())
    assert done.exit_code == 2
    assert message in " ".join(done.stderr.split())
    assert SECRET not in done.output


def test_other_formats_are_not_written(bucket):
    for to in "coco", "voc":
        with refused("only Parquet tables are read and written on S3"):
            boxscore.convert(TRUTH, bucket / "out", to)


def test_without_credentials(bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with refused(f"{bucket / 'dt.parquet'}: access was denied. Set AWS_ACCESS_KEY_ID"):
        boxscore.read_detections(bucket / "dt.parquet")


def test_an_endpoint_where_nothing_listens(bucket, monkeypatch, silent_endpoint):
    monkeypatch.setenv("AWS_ENDPOINT_URL", silent_endpoint)
    with refused("the store does not answer"):
        boxscore.read_detections(bucket / "dt.parquet")
