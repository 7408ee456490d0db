"""Targets for TREC's files and for tables of ranked lists."""

import gzip
import math
import re
from unittest.mock import patch

import numpy as np

import boxscore
from boxscore._util.arrays import Ragged
from boxscore._util.ordering import grouped
from boxscore.rankings import trec_files
from boxscore.rankings._lines import split_lines
from boxscore.rankings.documents import break_ties, earlier_rows
from fuzz.mutation import damaged_bytes, saved

_QRELS = b"1 0 a 1\n1 0 doc-22 2\r\n# note\n2\t0\tb\t0\n2 0 c -1\n"
_RUN = b"1 Q0 a 1 0.5 x\n1 Q0 doc-22 2 0.5 x\n\n2 Q0 c 1 -1e3 x\n1  Q0 d 3 0.25 x"
_INPUTS = [
    *[{"qrels.txt": _QRELS, "run.txt": _RUN}] * 4,
    {"qrels.tsv": b"query-id\tcorpus-id\tscore\n1\ta\t1\n2\tc\t2\n", "run.txt": _RUN},
    {"qrels.txt": _QRELS, "run.csv": b"qid,pid,rank\n1,a,1\n1,d,2\n2,c,1\n"},
    {"list.csv": b"query,doc,relevant,score,total_relevant\nq,a,2,0.5,3\nq,b,0,0.5,\nr,a,1,1,1\n"},
    {"list.jsonl": b'{"class": "a", "relevant": true, "rank": 2}\n{"class": "a", "relevant": 0, "rank": 1}'},
    {"labels.csv": b"id,cat,dog\na,1,0\nb,0,1\n", "scores.csv": b"id,dog,cat\nb,0.5,0.25\na,0.1,0.9\n"},
]


def trec_lines(rng, folder):
    """The kernel finds the fields that a regular expression does."""
    text = damaged_bytes(rng, _QRELS) + b"\n"
    _, wrong, numbers, _, _, documents, values = split_lines(np.frombuffer(text, np.uint8).copy(), 4, 3)
    expected = []
    for number, line in enumerate(text.splitlines(), 1):
        fields = re.findall(rb"[^\0- ]+", line.removeprefix(b"\xef\xbb\xbf"))
        if fields and not fields[0].startswith(b"#"):
            if len(fields) != 4:
                assert wrong == len(fields), text
                return False
            expected.append((number, *fields[2:]))
    assert list(zip(numbers, _texts(*documents), _texts(*values), strict=True)) == expected, text
    return True


def _texts(text, offsets):
    return [Ragged(text, offsets).row(row).tobytes() for row in range(len(offsets) - 1)]


def document_ids(rng, folder):
    """Repeats are found, and ties broken, as in plain Python."""
    ids = [bytes(rng.choices(b"a\xff", k=rng.choice((0, 1, 3, 4, 5, 9)))) for _ in range(rng.randrange(12))]
    queries = np.array([rng.randrange(2) for _ in ids], np.int32)
    documents = Ragged.from_lengths(np.frombuffer(b"".join(ids), np.uint8).copy(), list(map(len, ids)))
    keys, last, expected = list(zip(queries.tolist(), ids, strict=True)), {}, []
    for row, key in enumerate(keys):
        expected.append(last.get(key, -1))
        last[key] = row
    assert earlier_rows(queries, 3, documents).tolist() == expected
    break_ties(order := grouped(1 - queries, 3), np.zeros(len(ids)), documents)
    assert [keys[row] for row in order.rows] == sorted(keys, reverse=True)


def ranking_files(rng, folder):
    files = dict(rng.choice(_INPUTS))
    name = rng.choice(list(files))
    files[name] = damaged_bytes(rng, files[name])
    if rng.random() < 0.15:
        packed = gzip.compress(files[name], mtime=0)
        files[name] = damaged_bytes(rng, packed) if rng.random() < 0.5 else packed
        files = {f"{own}.gz" if own == name else own: content for own, content in files.items()}
    paths = [saved(folder / "rankings" / own, content) for own, content in files.items()]
    with patch.object(trec_files, "BLOCK_BYTES", rng.choice((4, 20, 1000))):
        ranked = boxscore.rank(*paths, k=rng.choice((None, 1, 5)), threshold=rng.choice((None, None, 0.5)))
    ranked.to_json()
    assert all(math.isnan(value) or 0 <= value <= 1 + 1e-9 for value in ranked.metrics.values())
