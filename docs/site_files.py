"""A MkDocs hook that lays the site out as the repository is, so that one link serves both."""

import re
from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent


def on_files(files, config):
    """Take the README, the pages in docs/, and every file that a link leads to from those."""
    wanted = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for page in wanted:  # The list grows as links are found.
        if page.suffix == ".md":
            links = re.findall(r"\]\(([^)#\s]+)", page.read_text(encoding="utf-8"))
            targets = dict.fromkeys((page.parent / link).resolve() for link in links)
            wanted += [target for target in targets if target.is_file() and target not in wanted]
    place = str(ROOT), config.site_dir, config.use_directory_urls
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    return Files([*of_theme, *(File(path.relative_to(ROOT).as_posix(), *place) for path in wanted)])
