import random
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscore.formats.text._tokens import tokenise


def split(content, text_first=True, most=1 << 30):
    content += b"\n"
    return tokenise(np.frombuffer(content, np.uint8), np.array([len(content)]), text_first, most)


def assert_read_as_python_does(spellings):
    *_, numbers, _ = split(f"name {' '.join(spellings)}".encode())
    assert numbers.tobytes() == np.array([float(spelling) for spelling in spellings]).tobytes()


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_any_double_is_read_exactly(values):
    assert_read_as_python_does([form % value for value in values for form in ("%r", "%g", "%.18e", "%.25f")])


def test_long_decimals_are_rounded_correctly():
    generator = random.Random(0)
    values = [generator.random() * 10 ** generator.randint(-5, 5) for _ in range(20_000)]
    spellings = [repr(float(np.float32(value))) for value in values]
    with localcontext(prec=60):
        halfway = [(Decimal(value) + Decimal(np.nextafter(value, np.inf))) / 2 for value in values]
    assert_read_as_python_does(spellings + [f"{value:.18e}" for value in halfway])


def test_edge_spellings():
    ties = ["9007199254740993", "9007199254740995", "4503599627370497.5", "9999999999999999999"]
    assert_read_as_python_does([*ties, "-0", "+.5", "5.", "1E3", "1e-99999999999999999999", "0" * 30])


@pytest.mark.parametrize("token", ["1e", "-", ".", "1.2.3", "0x10", "1_000", "nan", "1e999", '"1', "1e+"])
def test_what_is_not_a_number_is_text(token):
    *_, numbers, text = split(f"name {token} 1 2 3 4".encode())
    assert (numbers.tolist(), text.tobytes().decode()) == ([1, 2, 3, 4], f"name {token}")


@given(
    st.lists(
        st.sampled_from([*(bytes([byte]) for byte in b'1 ,;."e-\r\n\0\xc2\xa0\xef\xbb\xbf'), b"difficult"])
    ),
    st.booleans(),
    st.integers(0, 9),
)
def test_any_bytes_give_consistent_columns(parts, text_first, most):
    file_rows, _, _, counts, lengths, numbers, text = split(b"".join(parts), text_first, most)
    assert (file_rows.sum(), counts.sum(), lengths.sum()) == (len(counts), len(numbers), len(text))
    assert (counts <= most).all()
