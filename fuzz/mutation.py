"""Small random damage to bytes, to JSON values and to numbers."""

import math
import re

INTEGERS = [0, 1, -1, 2, 7, 255, 2**16, 2**20, 2**20 + 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**53 + 1]
INTEGERS += [2**63 - 1, 2**63, -(2**63), 2**64, 10**400]
FLOATS = [0.0, -0.0, 0.5, -0.1, 5e-324, 1e-300, 1e9, -1e9, 1e9 + 1, 1e15, 1e300, -1.7e308, 1.7e308]
FLOATS += [math.inf, -math.inf, math.nan]
VALUES = [*INTEGERS, *FLOATS, None, True, "", "7", "a", "\0", "\ud800", "é", "²"]
VALUES += [[], {}, [[]], [None], {"id": 1}]
SPLINTERS = [bytes([byte]) for byte in b'\0\n\r\t ,;:."\\#-+e09[]{}<>/&\x80\xc2\xef\xff']
SPLINTERS += b'\xef\xbb\xbf \xc2\xa0 null true NaN 1e999 1e-999 [] {} "" difficult'.split()
SPLINTERS += [b"\\u0000", b"\\ud800", b'},{"bbox":', b"[" * 40, b"9" * 19, b"0" * 30, b"7" * 800]
SPLINTERS += [str(number).encode() for number in INTEGERS]
_WORD = re.compile(rb"[\w.]+")


def damaged_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, kind = int(rng.random() * len(data)), rng.random()
        if kind < 0.35 and (word := _WORD.search(data, at)):
            data[word.start() : word.end()] = rng.choice(SPLINTERS)
        elif kind < 0.55:
            data[at:at] = rng.choice(SPLINTERS)
        elif kind < 0.7:
            data[at : at + 1] = rng.randbytes(1)
        elif kind < 0.85:
            del data[at : at + rng.randint(1, 12)]
        elif kind < 0.96:
            start = int(rng.random() * len(data))
            data[at:at] = data[start : start + rng.randint(1, 60)]
        else:
            del data[at:]
    return bytes(data)


def damaged_value(rng, value):
    """Return a JSON value with one part replaced, dropped or repeated. The original is left as it is."""
    if not value or not isinstance(value, list | dict):
        if isinstance(value, str) and rng.random() < 0.5:
            return damaged_bytes(rng, value.encode(errors="replace")).decode("latin-1")
        return rng.choice(VALUES)
    copy, kind = value.copy(), rng.random()
    key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
    if kind < 0.08:
        del copy[key]
    elif kind < 0.16:
        copy[key] = rng.choice(VALUES)
    elif kind < 0.22 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = damaged_value(rng, copy[key])
    return copy


def coordinates(rng, count):
    """Return numbers on a grid, so that corners often coincide or line up, with a wild one now and then."""
    cell = rng.choice((1, 1, 0.5, 0.1, math.pi, 1e-9, 1e7))
    numbers = [(byte % 16 - 4) * cell for byte in rng.randbytes(count)]
    while count and rng.random() < 0.25:
        numbers[rng.randrange(count)] = rng.choice(FLOATS)
    return numbers


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
