import re
from pathlib import Path

import boxscore


def test_type_checkers_and_programs_see_the_same_names():
    typed = re.findall(
        r"    from boxscore\S+ import (.+)", Path(boxscore.__file__).read_text(encoding="utf-8")
    )
    typed = ", ".join(typed).split(", ")
    assert sorted(typed) == sorted(boxscore._MODULES) == sorted(boxscore.__all__)
    assert all(getattr(boxscore, name) is not None for name in typed)
