"""Kernel: COCO records to columns, from JSON text or from Python dicts.

The JSON walk takes only what is plainly right and gives up on anything else. The same records
then come back as dicts, whose walk is more tolerant and can say what is wrong.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore.data.views import OutBytes
from cython.cimports.boxscore.formats.coco.simdjson import (
    ARRAY,
    BOOLEAN,
    NOTHING,
    OBJECT,
    SIMDJSON_PADDING,
    STRING,
    Array,
    Document,
    Elements,
    Flag,
    Location,
    Member,
    Members,
    Object,
    Parser,
    Text,
    Type,
    Value,
)
from cython.cimports.libc.math import NAN, isfinite
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.libcpp.string import string
from cython.cimports.libcpp.vector import vector

from boxscore.data.keys import as_key
from boxscore.formats.coco.fields import Field, Kind

KEY = cython.declare(cython.int, Kind.KEY)
NUMBER = cython.declare(cython.int, Kind.NUMBER)
BOX = cython.declare(cython.int, Kind.BOX)
NUMBERS = cython.declare(cython.int, Kind.NUMBERS)

PADDING = SIMDJSON_PADDING
OPEN_ENDED = -1
UNUSUAL = -2

if cython.compiled:
    # A name with its closing quote, as two masked words: comparing those beats any call.
    Spelling = cython.struct(
        head=cython.ulonglong, head_mask=cython.ulonglong, tail=cython.ulonglong, tail_mask=cython.ulonglong
    )
    # How much of each of the mask streams a record takes.
    MaskRow = cython.struct(
        height=cython.int,
        width=cython.int,
        characters=cython.int,
        runs=cython.int,
        points=cython.int,
        rings=cython.int,
    )
else:
    Spelling = Any
    MaskRow = Any


class BadRecordError(Exception):
    """Its arguments are the record's position and the field, which is None if it is no dict at all."""


@cython.cfunc
def copied(start: cython.p_void, count: cython.size_t, dtype: Any) -> Any:
    array = np.empty(count, dtype)
    view: OutBytes = array.view(np.uint8)
    if count:
        memcpy(cython.address(view[0]), start, view.shape[0])
    return array


@cython.final
@cython.cclass
class RecordReader:
    """Reads one batch of records at a time, and reuses its memory for the next.

    A column grows only when a record has its field. It is padded then, so an absent field is free.
    """

    fields: object
    kinds: vector[cython.int]
    names: vector[string]
    spellings: vector[Spelling]
    required: cython.uint
    parser: Parser

    rows: cython.size_t
    numbers: vector[vector[cython.double]]
    integers: vector[vector[cython.longlong]]
    characters: vector[string]
    lengths: vector[vector[cython.int]]
    mask_rows: vector[MaskRow]
    runs: vector[cython.uint]

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        for index, field in enumerate(fields):
            self.names.push_back(field.name.encode())
            # No key starts with a zero byte, so a name that is too long is left to the slow comparison.
            name = f'{field.name}"'.encode() if len(field.name) < 16 else b"\0"
            head, tail = np.frombuffer(name.ljust(16, b"\0"), np.uint64).tolist()
            head_mask, tail_mask = np.frombuffer((b"\xff" * len(name)).ljust(16, b"\0"), np.uint64).tolist()
            self.spellings.push_back(Spelling(head, head_mask, tail, tail_mask))
            self.kinds.push_back(field.kind)
            self.required |= field.required << index
        self.numbers.resize(len(fields))
        self.integers.resize(len(fields))
        self.characters.resize(len(fields))
        self.lengths.resize(len(fields))

    @cython.cfunc
    def clear(self) -> None:
        self.rows = 0
        self.mask_rows.clear()
        self.runs.clear()
        for field in range(self.kinds.size()):
            self.numbers[field].clear()
            self.integers[field].clear()
            self.characters[field].clear()
            self.lengths[field].clear()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_integer_key(self, field: cython.int, key: cython.longlong) -> cython.int:
        if self.integers[field].size() != self.rows:
            self.integers[field].resize(self.rows)
        self.integers[field].push_back(key)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_text_key(self, field: cython.int, text: cython.p_const_char, length: cython.size_t) -> cython.int:
        self.lengths[field].resize(self.rows, -1)
        self.lengths[field].push_back(length)
        self.characters[field].append(text, length)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def pad_numbers(self, field: cython.int, width: cython.size_t) -> cython.int:
        if self.numbers[field].size() != self.rows * width:
            self.numbers[field].resize(self.rows * width, NAN)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def end_list(self, field: cython.int, count: cython.int) -> cython.int:
        """Close a box or a list of numbers; 1 if a box has another length than 4 or 0."""
        if self.kinds[field] == BOX:
            return count != 4 and count != 0
        self.lengths[field].resize(self.rows)
        self.lengths[field].push_back(count)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_run_lengths(
        self, field: cython.int, mask: cython.pointer[MaskRow], count: cython.int
    ) -> cython.int:
        """Move the last `count` numbers to the plain runs; 1 if one is no run length."""
        first: cython.size_t = self.numbers[field].size() - count
        index: cython.size_t
        for index in range(first, first + count):
            run: cython.double = self.numbers[field][index]
            if not 0 <= run <= 4294967295.0 or run != cython.cast(cython.uint, run):
                return 1
            self.runs.push_back(cython.cast(cython.uint, run))
        self.numbers[field].resize(first)
        mask.runs = count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_mask_size(
        self, field: cython.int, mask: cython.pointer[MaskRow], count: cython.int
    ) -> cython.int:
        """Move the last `count` numbers to the mask's size; 1 if they are no height and width."""
        if count != 2:
            return 1
        first: cython.size_t = self.numbers[field].size() - 2
        height: cython.double = self.numbers[field][first]
        width: cython.double = self.numbers[field][first + 1]
        if not (0 <= height <= 2147483647.0 and 0 <= width <= 2147483647.0):
            return 1
        mask.height = cython.cast(cython.int, height)
        mask.width = cython.cast(cython.int, width)
        self.numbers[field].resize(first)
        return 1 if mask.height != height or mask.width != width else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def end_ring(self, field: cython.int, mask: cython.pointer[MaskRow], count: cython.int) -> cython.int:
        self.lengths[field].push_back(count)
        mask.points += count
        mask.rings += 1
        return 0

    # The JSON walk. Its methods return 0 on success and 1 to give up, unless they say otherwise.

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find_field(self, name: cython.p_const_char) -> cython.int:
        """Return the field whose quoted name starts here, or -1. The padding makes 16 bytes safe to read."""
        head: cython.ulonglong = 0
        tail: cython.ulonglong = 0
        memcpy(cython.address(head), name, 8)
        memcpy(cython.address(tail), name + 8, 8)
        field: cython.int
        for field in range(cython.cast(cython.int, self.spellings.size())):
            spelling: cython.pointer[Spelling] = cython.address(self.spellings[field])
            if head & spelling.head_mask == spelling.head and tail & spelling.tail_mask == spelling.tail:
                return field
        return -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_other_field(self, member: cython.pointer[Member]) -> cython.int:
        """Return the field whose name is long or written with escapes, or -1."""
        name: Text = cython.declare(Text)
        field: cython.int
        if member.unescaped_key(True).get(name):
            return -1
        for field in range(cython.cast(cython.int, self.names.size())):
            known: cython.pointer[string] = cython.address(self.names[field])
            if known.size() == name.size() and memcmp(known.data(), name.data(), name.size()) == 0:
                return field
        return -1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def json_numbers(self, field: cython.int, value: cython.pointer[Value]) -> cython.int:
        """Append a list of numbers and return their count, or -2."""
        array: Array = cython.declare(Array)
        elements: Elements = cython.declare(Elements)
        element: Value = cython.declare(Value)
        number: cython.double = 0
        count: cython.int = 0
        if value.get_array().get(array) or array.begin().get(elements):
            return -2
        while elements.has_more(elements):
            if elements.current().get(element) or element.get_double().get(number):
                return -2
            self.numbers[field].push_back(number)
            count += 1
            elements.advance()
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def json_polygons(self, field: cython.int, value: cython.pointer[Value]) -> cython.int:
        array: Array = cython.declare(Array)
        rings: Elements = cython.declare(Elements)
        ring: Value = cython.declare(Value)
        self.mask_rows.resize(self.rows + 1)
        mask: cython.pointer[MaskRow] = cython.address(self.mask_rows[self.rows])
        if value.get_array().get(array) or array.begin().get(rings):
            return 1
        while rings.has_more(rings):
            if rings.current().get(ring):
                return 1
            count: cython.int = self.json_numbers(field, cython.address(ring))
            if count < 0:
                return 1
            self.end_ring(field, mask, count)
            rings.advance()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def json_run_lengths(self, field: cython.int, value: cython.pointer[Value]) -> cython.int:
        record: Object = cython.declare(Object)
        members: Members = cython.declare(Members)
        member: Member = cython.declare(Member)
        text: Text = cython.declare(Text)
        self.mask_rows.resize(self.rows + 1)
        mask: cython.pointer[MaskRow] = cython.address(self.mask_rows[self.rows])
        sizes: cython.int = 0
        counts: cython.int = 0
        if value.get_object().get(record) or record.begin().get(members):
            return 1
        while members.has_more(members):
            if members.current().get(member):
                return 1
            if memcmp(member.key().raw(), b'size"', 5) == 0:
                sizes += 1
                if self.put_mask_size(field, mask, self.json_numbers(field, cython.address(member.value()))):
                    return 1
            elif memcmp(member.key().raw(), b'counts"', 7) == 0:
                counts += 1
                if member.value().get_string().get(text) == 0:
                    self.characters[field].append(text.data(), text.size())
                    mask.characters = text.size()
                else:
                    count: cython.int = self.json_numbers(field, cython.address(member.value()))
                    if count < 0 or self.put_run_lengths(field, mask, count):
                        return 1
            members.advance()
        return sizes != 1 or counts != 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def json_value(self, field: cython.int, value: cython.pointer[Value]) -> cython.int:
        kind: cython.int = self.kinds[field]
        found: Type = NOTHING
        integer: int64_t = 0
        number: cython.double = 0
        flag: Flag = False
        text: Text = cython.declare(Text)
        if value.type().get(found):
            return 1
        if found == NOTHING:
            return self.required >> field & 1
        if kind == KEY:
            if found == STRING:
                return (
                    1 if value.get_string().get(text) else self.put_text_key(field, text.data(), text.size())
                )
            if value.get_int64().get(integer):
                # Ids that went through a float array are written as 3.0.
                if value.get_double().get(number) or not -9e15 < number < 9e15:
                    return 1
                integer = cython.cast(int64_t, number)
                if integer != number:
                    return 1
            return self.put_integer_key(field, integer)
        if kind == NUMBER:
            if value.get_bool().get(flag) if found == BOOLEAN else value.get_double().get(number):
                return 1
            self.pad_numbers(field, 1)
            self.numbers[field].push_back(1 if flag else number)
            return 0
        if kind == BOX:
            self.pad_numbers(field, 4)
        if kind == BOX or kind == NUMBERS:  # noqa: SIM109
            count: cython.int = self.json_numbers(field, value)
            return 1 if count < 0 else self.end_list(field, count)
        if found == OBJECT:
            return self.json_run_lengths(field, value)
        return self.json_polygons(field, value) if found == ARRAY else 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def json_records(self, document: cython.pointer[Document]) -> cython.int:
        array: Array = cython.declare(Array)
        elements: Elements = cython.declare(Elements)
        element: Value = cython.declare(Value)
        record: Object = cython.declare(Object)
        members: Members = cython.declare(Members)
        member: Member = cython.declare(Member)
        if document.get_array().get(array) or array.begin().get(elements):
            return 1
        while elements.has_more(elements):
            if (
                elements.current().get(element)
                or element.get_object().get(record)
                or record.begin().get(members)
            ):
                return 1
            seen: cython.uint = 0
            while members.has_more(members):
                if members.current().get(member):
                    return 1
                field: cython.int = self.find_field(member.key().raw())
                if field < 0:
                    field = self.find_other_field(cython.address(member))
                if field >= 0:
                    if seen >> field & 1 or self.json_value(field, cython.address(member.value())):
                        return 1
                    seen |= 1 << field
                members.advance()
            if seen & self.required != self.required:
                return 1
            self.rows += 1
            elements.advance()
        return 0

    def read_json(self, text: OutBytes, length: cython.size_t) -> int:
        """Read the list of records that opens `text[:length]`, which `PADDING` spare bytes follow.

        Return `OPEN_ENDED` if it closes with the last byte, `UNUSUAL` if it cannot be read here,
        and else the position of what follows it.
        """
        if length + SIMDJSON_PADDING > cython.cast(cython.size_t, text.shape[0]):
            raise ValueError("the text lacks its padding")
        start: cython.p_char = cython.cast(cython.p_char, cython.address(text[0]))
        document: Document = cython.declare(Document)
        rest: Location = cython.NULL
        failed: cython.int
        self.clear()
        with cython.nogil:
            memset(start + length, 0, SIMDJSON_PADDING)
            failed = self.parser.iterate(start, length, text.shape[0]).get(document)
            failed = failed or self.json_records(cython.address(document))
        if failed:
            return UNUSUAL
        if document.at_end():
            return OPEN_ENDED
        return UNUSUAL if document.current_location().get(rest) else cython.cast(object, rest - start)

    # The walk over dicts. Its methods raise TypeError or ValueError at a value that they cannot use.

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def python_number(self, field: cython.int, value: Any) -> cython.int:
        number: cython.double = value if type(value) is float else float(value)
        if not isfinite(number):
            raise ValueError
        self.numbers[field].push_back(number)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def python_numbers(self, field: cython.int, values: Any) -> cython.int:
        if type(values) is not list and type(values) is not tuple:
            values = np.asarray(values).tolist()
            if type(values) is not list:
                raise TypeError
        count: cython.int = 0
        for value in values:
            self.python_number(field, value)
            count += 1
        return count

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def python_key(self, field: cython.int, value: Any) -> cython.int:
        key = value if type(value) is int else as_key(value.item() if hasattr(value, "item") else value)
        if key is None:
            raise TypeError
        if type(key) is int:
            try:
                return self.put_integer_key(field, key)
            except OverflowError:
                pass
        text: bytes = str(key).encode()
        return self.put_text_key(field, text, len(text))

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def python_mask(self, field: cython.int, value: Any) -> cython.int:
        self.mask_rows.resize(self.rows + 1)
        mask: cython.pointer[MaskRow] = cython.address(self.mask_rows[self.rows])
        if not isinstance(value, Mapping):
            flat = len(value) > 0 and not hasattr(value[0], "__len__")
            for ring in [value] if flat else value:
                self.end_ring(field, mask, self.python_numbers(field, ring))
            return 0
        counts = value.get("counts")
        if self.put_mask_size(field, mask, self.python_numbers(field, value.get("size"))):
            raise ValueError
        if isinstance(counts, (str, bytes)):
            text: bytes = counts.encode() if isinstance(counts, str) else bytes(counts)
            self.characters[field].append(cython.cast(cython.p_const_char, text), len(text))
            mask.characters = len(text)
        elif self.put_run_lengths(field, mask, self.python_numbers(field, counts)):
            raise ValueError
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def python_value(self, field: cython.int, value: Any) -> cython.int:
        kind: cython.int = self.kinds[field]
        if value is None or (kind == NUMBER and type(value) is str and not value):
            if self.required >> field & 1:
                raise ValueError
        elif kind == KEY:
            self.python_key(field, value)
        elif kind == NUMBER:
            self.pad_numbers(field, 1)
            self.python_number(field, value)
        elif kind == BOX or kind == NUMBERS:  # noqa: SIM109
            if kind == BOX:
                self.pad_numbers(field, 4)
            if self.end_list(field, self.python_numbers(field, value)):
                raise ValueError
        else:
            self.python_mask(field, value)
        return 0

    def read_dicts(self, records: Any) -> None:
        """Read Python records, or raise `BadRecordError`."""
        fields: Any = self.fields
        names: tuple[str, ...] = tuple([field.name for field in fields])
        index: cython.int
        self.clear()
        for given in records:
            if type(given) is not dict and not isinstance(given, Mapping):
                raise BadRecordError(self.rows, None)
            record: dict[str, object] = given if type(given) is dict else dict(given)
            for index in range(len(names)):
                try:
                    self.python_value(index, record.get(names[index]))
                except (TypeError, ValueError, OverflowError):
                    raise BadRecordError(self.rows, fields[index]) from None
            self.rows += 1

    def batch(self) -> tuple[int, dict[str, dict[str, Any]]]:
        """Return the number of records just read, and the streams of each field that any of them had."""
        fields: Any = self.fields
        columns = {}
        field: cython.int
        for field in range(len(fields)):
            if streams := self.streams(field):
                columns[fields[field].name] = streams
        return self.rows, columns

    @cython.cfunc
    def streams(self, field: cython.int) -> dict[str, Any]:
        kind: cython.int = self.kinds[field]
        streams: dict[str, Any] = {}
        if kind == KEY:
            if self.integers[field].size() or self.lengths[field].size():
                self.integers[field].resize(self.rows)
                streams["integers"] = copied(self.integers[field].data(), self.rows, np.int64)
            if self.lengths[field].size():
                self.lengths[field].resize(self.rows, -1)
        elif kind == NUMBERS:
            if self.lengths[field].size():
                self.lengths[field].resize(self.rows)
        elif kind == NUMBER or kind == BOX:  # noqa: SIM109
            if self.numbers[field].size():
                self.pad_numbers(field, 4 if kind == BOX else 1)
        elif self.mask_rows.size():
            self.mask_rows.resize(self.rows)
            streams["masks"] = copied(self.mask_rows.data(), 6 * self.rows, np.int32)
            streams["runs"] = copied(self.runs.data(), self.runs.size(), np.uint32)

        if self.numbers[field].size():
            streams["numbers"] = copied(self.numbers[field].data(), self.numbers[field].size(), np.float64)
        if self.lengths[field].size():
            streams["lengths"] = copied(self.lengths[field].data(), self.lengths[field].size(), np.int32)
        if self.characters[field].size():
            characters: cython.p_void = cython.cast(cython.p_void, self.characters[field].data())
            streams["characters"] = copied(characters, self.characters[field].size(), np.uint8)
        return streams
