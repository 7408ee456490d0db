"""Expecting a refusal, by the words that the command would print."""

import re
from contextlib import contextmanager

import pytest

from boxscore import InputError
from boxscore.cli.flags import with_flags


@contextmanager
def refused(pattern):
    with pytest.raises(InputError) as raised:
        yield raised
    assert re.search(pattern, printed := with_flags(raised.value.message)), printed
