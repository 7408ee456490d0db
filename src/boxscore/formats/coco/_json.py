"""Kernel: COCO records to columns, from JSON text through simdjson.

The walk accepts only well-formed records and gives up on anything else. The same records are then
read as dicts, by a walk that is more tolerant and can say what is wrong. Helpers return 0 on
success and 1 to give up, unless they say otherwise.

simdjson's handles must stay in registers. So take no handle's address, pass none to a method, and
call `put_value` from one place only, where the compiler inlines it. Otherwise each member is copied
through the stack, and the walk takes 15% to 100% longer.
"""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import OutBytes
from cython.cimports.boxscore.formats.coco._buffer import (
    BOX,
    KEY,
    MASK,
    NUMBER,
    POSITIONS,
    ColumnAt,
    RecordBuffer,
    end_list,
    end_ring,
    pad,
    put_mask_string,
    put_text_key,
    start_mask,
    take_mask_size,
    take_run_lengths,
)
from cython.cimports.boxscore.formats.coco.simdjson import (
    ARRAY,
    OBJECT,
    SIMDJSON_PADDING,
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
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.libcpp.string import string
from cython.cimports.libcpp.vector import vector

from boxscore.formats.coco.fields import NESTED, Field

PADDING = SIMDJSON_PADDING
OPEN_ENDED = -1
UNUSUAL = -2
NESTED_LENGTH = cython.declare(cython.size_t, len(NESTED))

if cython.compiled:
    # A name with its closing quote, as two masked 64-bit words, which compare faster than `memcmp`.
    Spelling = cython.struct(
        head=cython.ulonglong, head_mask=cython.ulonglong, tail=cython.ulonglong, tail_mask=cython.ulonglong
    )
else:
    Spelling = Any


@cython.final
@cython.cclass
class JsonReader:
    """One thread's parser, for records with the given fields."""

    names: vector[string]
    spellings: vector[Spelling]
    required: cython.uint
    nested: cython.uint
    """`required` and `nested` have a bit for each field."""
    parser: Parser

    def __init__(self, fields: Sequence[Field]) -> None:
        if len(fields) > 32:
            raise ValueError("there are more fields than bits")
        for index, field in enumerate(fields):
            self.names.push_back(field.name.encode())
            # No key starts with a zero byte, so a name that is too long is left to the slow comparison.
            is_short = len(field.name) < 16 and not field.name.startswith(NESTED)
            name = f'{field.name}"'.encode() if is_short else b"\0"
            head, tail = np.frombuffer(name.ljust(16, b"\0"), np.uint64).tolist()
            head_mask, tail_mask = np.frombuffer((b"\xff" * len(name)).ljust(16, b"\0"), np.uint64).tolist()
            self.spellings.push_back(Spelling(head, head_mask, tail, tail_mask))
            self.required |= field.required << index
            self.nested |= field.name.startswith(NESTED) << index

    def read(self, text: OutBytes, length: cython.size_t, buffer: RecordBuffer) -> int:
        """Fill `buffer` from the list of records that opens `text[:length]`. `PADDING` spare bytes follow.

        Return `OPEN_ENDED` if it closes with the last byte, `UNUSUAL` if it cannot be read here,
        and else the position of what follows it.
        """
        if length + SIMDJSON_PADDING > cython.cast(cython.size_t, text.shape[0]):
            raise ValueError("the text lacks its padding")
        if buffer.columns.size() != self.names.size():
            raise ValueError("the buffer has other fields")
        start: cython.p_char = cython.cast(cython.p_char, cython.address(text[0]))
        document: Document = cython.declare(Document)
        records: Array = cython.declare(Array)
        rest: Location = cython.NULL
        failed: cython.int
        buffer.clear()
        buffer.exhaustive = True
        with cython.nogil:
            memset(start + length, 0, SIMDJSON_PADDING)
            failed = (
                self.parser.iterate(start, length, text.shape[0]).get(document)
                or document.get_array().get(records)
                or self.put_records(records, buffer)
            )
        if failed:
            return UNUSUAL
        if document.at_end():
            return OPEN_ENDED
        return UNUSUAL if document.current_location().get(rest) else cython.cast(object, rest - start)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_records(self, records: Array, buffer: RecordBuffer) -> cython.int:
        elements: Elements = cython.declare(Elements)
        element: Value = cython.declare(Value)
        record: Object = cython.declare(Object)
        members: Members = cython.declare(Members)
        member: Member = cython.declare(Member)
        name: Text = cython.declare(Text)
        outer: Members = cython.declare(Members)
        columns: ColumnAt = buffer.columns.data()
        row: cython.size_t = 0
        ever_seen: cython.uint = 0
        if records.begin().get(elements):
            return 1
        while elements.has_more(elements):
            if (
                elements.current().get(element)
                or element.get_object().get(record)
                or record.begin().get(members)
            ):
                return 1
            seen: cython.uint = 0
            # Inside the record's `attributes`, this is the length of `NESTED`, and `outer` waits to go on.
            prefix: cython.size_t = 0
            while members.has_more(members) or prefix:
                if prefix and not members.has_more(members):
                    members, prefix = outer, 0
                    members.advance()
                    continue
                if members.current().get(member):
                    return 1
                field: cython.int = -1 if prefix else self.find_field(member.key().raw())
                if field < 0:
                    buffer.exhaustive = False
                    if not prefix and self.nested and memcmp(member.key().raw(), b'attributes"', 11) == 0:
                        if member.value().get_object().get(record) == 0:
                            outer, prefix = members, NESTED_LENGTH
                            if record.begin().get(members):
                                return 1
                            continue
                    elif member.unescaped_key(True).get(name) == 0:
                        field = self.find_other_field(name.data(), name.size(), prefix)
                if field >= 0:
                    if seen >> field & 1 or put_value(columns + field, row, member.value()):
                        return 1
                    seen |= 1 << field
                members.advance()
            if seen & self.required != self.required:
                return 1
            ever_seen |= seen
            row += 1
            elements.advance()
        buffer.rows = row
        for field in range(cython.cast(cython.int, buffer.columns.size())):
            if ever_seen >> field & 1 and not columns[field].rows:  # It was always null or empty.
                buffer.exhaustive = False
        return 0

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
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find_other_field(
        self, name: cython.p_const_char, size: cython.size_t, prefix: cython.size_t
    ) -> cython.int:
        """Return the field whose name is long or has escapes, or -1. With `prefix`, find a nested one."""
        field: cython.int
        for field in range(cython.cast(cython.int, self.names.size())):
            known: cython.pointer[string] = cython.address(self.names[field])
            if (
                self.nested >> field & 1 == (prefix > 0)
                and known.size() == prefix + size
                and memcmp(known.data() + prefix, name, size) == 0
            ):
                return field
        return -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def put_value(column: ColumnAt, row: cython.size_t, value: Value) -> cython.int:
    failed: cython.int
    if column.rows != row:
        pad(column, row)
    if column.kind == KEY:
        failed = put_key(column, value)
    elif column.kind == NUMBER:
        failed = put_number(column, value)
    elif column.kind == MASK:
        failed = put_mask(column, value)
    else:
        count: cython.int = put_numbers(column, value)
        if column.kind == BOX and count == 0:
            return 0
        failed = count != 4 if column.kind == BOX else not end_list(column, count)
    if failed:
        # Asking for the type costs time, so null is looked for last.
        null: Flag = False
        return column.required or value.is_null().get(null) or not null
    column.rows = row + 1
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def put_key(column: ColumnAt, value: Value) -> cython.int:
    text: Text = cython.declare(Text)
    integer: int64_t = 0
    number: cython.double = 0
    if value.get_int64().get(integer):
        if value.get_string().get(text) == 0:
            return put_text_key(column, text.data(), text.size())
        # Ids that went through a float array are written as 3.0.
        if value.get_double().get(number) or not -9e15 < number < 9e15:
            return 1
        integer = cython.cast(int64_t, number)
        if integer != number:
            return 1
    column.integers.push_back(integer)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def put_number(column: ColumnAt, value: Value) -> cython.int:
    number: cython.double = 0
    flag: Flag = False
    if value.get_double().get(number):
        if value.get_bool().get(flag):
            return 1
        number = flag
    column.numbers.push_back(number)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def put_numbers(column: ColumnAt, value: Value) -> cython.int:
    """Append a list of numbers and return their count, or -2."""
    array: Array = cython.declare(Array)
    elements: Elements = cython.declare(Elements)
    element: Value = cython.declare(Value)
    number: cython.double = 0
    count: cython.int = 0
    skipped: cython.int = 2 if column.kind == POSITIONS else -1
    if value.get_array().get(array) or array.begin().get(elements):
        return -2
    while elements.has_more(elements):
        if elements.current().get(element):
            return -2
        if count == skipped:
            skipped += 3
        elif element.get_double().get(number):
            return -2
        else:
            column.numbers.push_back(number)
        count += 1
        elements.advance()
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def put_mask(column: ColumnAt, value: Value) -> cython.int:
    found: Type = ARRAY
    if value.type().get(found) or found not in (ARRAY, OBJECT):
        return 1
    start_mask(column)
    return put_polygons(column, value) if found == ARRAY else put_run_lengths(column, value)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def put_polygons(column: ColumnAt, value: Value) -> cython.int:
    array: Array = cython.declare(Array)
    rings: Elements = cython.declare(Elements)
    ring: Value = cython.declare(Value)
    if value.get_array().get(array) or array.begin().get(rings):
        return 1
    while rings.has_more(rings):
        count: cython.int = -2 if rings.current().get(ring) else put_numbers(column, ring)
        if count < 0:
            return 1
        end_ring(column, count)
        rings.advance()
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def put_run_lengths(column: ColumnAt, value: Value) -> cython.int:
    record: Object = cython.declare(Object)
    members: Members = cython.declare(Members)
    member: Member = cython.declare(Member)
    text: Text = cython.declare(Text)
    sizes: cython.int = 0
    counts: cython.int = 0
    if value.get_object().get(record) or record.begin().get(members):
        return 1
    while members.has_more(members):
        if members.current().get(member):
            return 1
        if memcmp(member.key().raw(), b'size"', 5) == 0:
            sizes += 1
            if not take_mask_size(column, put_numbers(column, member.value())):
                return 1
        elif memcmp(member.key().raw(), b'counts"', 7) == 0:
            counts += 1
            if member.value().get_string().get(text) == 0:
                put_mask_string(column, text.data(), text.size())
            else:
                count: cython.int = put_numbers(column, member.value())
                if count < 0 or not take_run_lengths(column, count):
                    return 1
        members.advance()
    return sizes != 1 or counts != 1
