"""Addresses such as `s3://bucket/key`, reached through `pyarrow.fs`. This is imported only for those."""

import errno
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from uuid import uuid4

import pyarrow as pa
from pyarrow import fs

from boxscore._util.errors import InputError
from boxscore._util.threads import in_parallel


@dataclass(frozen=True, order=True)
class Address:
    """An object or a folder of objects, with the methods of `Path` that reading and writing Parquet need.

    It is no `os.PathLike`, so that it never reaches the disk. It holds no credentials, so it can travel.
    """

    path: str
    """As in `bucket/key`."""
    listed: os.stat_result | None = field(default=None, compare=False, repr=False)
    """What a listing told of it, which saves a request."""

    @classmethod
    def of(cls, text: str) -> Self:
        """Parse an address. It may have lost a slash to `Path`. One that is refused may hold a secret."""
        scheme, _, rest = text.partition(":")
        if scheme.lower() != "s3":
            raise InputError(
                f"{scheme}:// addresses are not supported. Give a local path or an s3:// address."
            )
        path = re.sub("^//?", "", rest).rstrip("/")
        is_plain = re.fullmatch(r"[\w.-]+(/[^?]+)?", path, re.ASCII) and path.isprintable()
        if not is_plain or {"", ".", ".."} & set(path.split("/")):
            raise InputError(
                "Write an S3 address as s3://bucket/key, with no credentials, `?`, `//` or `..` in it. "
                "Credentials, the region and the endpoint come from AWS's environment variables."
            )
        return cls(path)

    def __str__(self) -> str:
        return f"s3://{self.path}"

    def __truediv__(self, name: str) -> "Address":
        return Address(f"{self.path}/{name}".rstrip("/"))

    @property
    def bucket(self) -> str:
        return self.path.partition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Address":
        return Address(self.path.rpartition("/")[0] or self.path)

    @property
    def parents(self) -> list["Address"]:
        return [Address(self.path[: slash.start()]) for slash in re.finditer("/", self.path)][::-1]

    def absolute(self) -> Self:
        return self

    resolve = absolute

    def stat(self) -> os.stat_result:
        """Return the kind and the size. A missing bucket is refused, since nothing can be written there."""
        if self.listed:
            return self.listed
        with self._store("reach") as store:
            if (info := store.get_file_info(self.path)).type != fs.FileType.NotFound:
                return _status(info)
            with suppress(OSError):  # A policy may allow a folder, yet no question about its bucket.
                if store.get_file_info(self.bucket).type == fs.FileType.NotFound:
                    raise InputError(
                        f"{self}: there is no bucket called {self.bucket}. Check its name, or create it."
                    )
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))

    def exists(self) -> bool:
        return bool(self._mode())

    def is_file(self) -> bool:
        return stat.S_ISREG(self._mode())

    def is_dir(self) -> bool:
        return stat.S_ISDIR(self._mode())

    def is_symlink(self) -> bool:
        return False

    def iterdir(self) -> list["Address"]:
        with self._store("list") as store:
            infos = store.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return [Address(info.path, _status(info)) for info in infos]

    @contextmanager
    def open(self, mode: str) -> Iterator[pa.NativeFile]:
        """Open the object with the mode `rb` or `wb`. Arrow keeps what was written even after an error."""
        with (
            self._store("read" if mode == "rb" else "write") as store,
            store.open_input_file(self.path)
            if mode == "rb"
            else store.open_output_stream(self.path, compression=None) as file,
        ):
            yield file

    def _mode(self) -> int:
        with suppress(FileNotFoundError):
            return self.stat().st_mode
        return 0

    def _remove(self) -> None:
        with self._store("replace") as store:
            if self.is_file():
                store.delete_file(self.path)
            if self.is_dir():
                store.delete_dir(self.path)

    def _copy_from(self, draft: "Path | Address") -> None:
        with self._store("write") as store:
            if isinstance(draft, Address):
                store.copy_file(draft.path, self.path)
            else:
                fs.copy_files(str(draft), self.path, fs.LocalFileSystem(), store)

    @contextmanager
    def _store(self, verb: str) -> Iterator[Any]:
        """Yield the file system, and word its failures. A server's own words may quote the credentials."""
        settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
        try:
            yield _file_system(self.bucket, settings)
        except OSError as error:
            if not (code := re.search(r"AWS Error (.+?) during \w+ operation", str(error))):
                raise
            raise InputError(f"Cannot {verb} {self}: {_explained(code[1])}") from None


@lru_cache
def _file_system(bucket: str, settings: object) -> Any:
    """Connect once for each state of the environment. Only `from_uri` follows `AWS_ENDPOINT_URL`."""
    try:
        return fs.FileSystem.from_uri(f"s3://{bucket}")[0]
    except (pa.ArrowException, OSError) as error:
        if "AWS Error" in str(error):
            raise
        # The bucket is missing, or PyArrow was built without S3.
        raise InputError(f"Cannot reach s3://{bucket}: {error}.") from None


def _explained(code: str) -> str:
    if re.search("ACCESS|SIGNATURE|TOKEN|AUTHENTICATION|403", code):
        return (
            "access was denied. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, "
            "to credentials that allow it. On a cluster, each worker needs them too."
        )
    if code == "NETWORK_CONNECTION":
        return "the store does not answer. Check the network and AWS_ENDPOINT_URL."
    return f"the store answered {code}. Check the credentials, AWS_REGION and AWS_ENDPOINT_URL."


def _status(info: fs.FileInfo) -> os.stat_result:
    mode = stat.S_IFREG if info.is_file else stat.S_IFDIR
    return os.stat_result((mode, 0, 0, 0, 0, 0, info.size or 0, 0, 0, 0))


@contextmanager
def uploading(targets: Sequence[Address]) -> Iterator[list[Path]]:
    """Yield local scratch files, which are uploaded only if the block completes.

    What lies at a target is replaced whole, so the caller checks that it may be.
    """
    with TemporaryDirectory(prefix="boxscore-") as folder:
        yield (drafts := [Path(folder, str(number)) for number in range(len(targets))])
        for target, draft in zip(targets, drafts, strict=True):
            if target.is_dir():
                target._remove()
            target._copy_from(draft)


@contextmanager
def replacing_folders(targets: Sequence[Address]) -> Iterator[list[Address]]:
    """As `uploading`, but yield hidden folders in the bucket, which other machines can fill too."""
    scratch = targets[0].parent / f".boxscore-{uuid4().hex}"
    with (scratch / "started").open("wb"):  # A folder exists only while it holds something.
        pass
    try:
        yield (drafts := [scratch / target.name for target in targets])
        # S3 cannot rename. The old folders go first, so that a failure never mixes two runs.
        for target in targets:
            target._remove()
        copies = [
            (target / part.name, part)
            for target, draft in zip(targets, drafts, strict=True)
            for part in draft.iterdir()
        ]
        in_parallel(lambda copy: copy[0]._copy_from(copy[1]), copies)
    finally:
        with suppress(InputError):  # The failure that came first says more.
            scratch._remove()
