"""The page about a leaderboard. It has no script, as a leaderboard keeps no model's mistakes."""

import base64
from collections.abc import Iterable
from dataclasses import replace

from markupsafe import Markup

from boxscore._util.messages import Message, Spelling
from boxscore.analysis.leaderboard import Leaderboard
from boxscore.render.charts.changes import standings
from boxscore.render.charts.files import converted
from boxscore.render.leaderboard import leaderboard_summary
from boxscore.render.markup import as_html
from boxscore.render.report.paths import without_folders
from boxscore.render.report.templates import filled, styles


def leaderboard_page(board: Leaderboard, spell: Spelling) -> str:
    def shareable(notes: Iterable[str]) -> tuple[str, ...]:
        return tuple(without_folders((Message(note).worded(spell) for note in notes), ()))

    summary = leaderboard_summary(replace(board, assumptions=shareable(board.assumptions)), all_classes=True)
    return filled(
        "leaderboard.html",
        models=len(board.models),
        warnings=shareable(board.warnings),
        summary=Markup(as_html(summary)),
        chart=base64.b64encode(converted(standings(board), "svg")).decode(),
        styles=styles(),
    )
