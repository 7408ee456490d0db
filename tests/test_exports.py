import re
from pathlib import Path

import boxscore


def test_type_checkers_and_programs_see_the_same_names():
    typed = re.findall(r"import \w+ as (\w+)", Path(boxscore.__file__).read_text(encoding="utf-8"))
    assert sorted(typed) == sorted(boxscore._MODULES)
    assert all(getattr(boxscore, name) is not None for name in typed)
