"""`Leaderboard`: any number of models on one truth, the best first."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from boxscore._util.messages import Message
from boxscore.analysis.bootstrap import Bootstrap, Estimate, Spread, own_estimates
from boxscore.analysis.difference import Difference
from boxscore.analysis.groups import ImageGroups
from boxscore.analysis.shared_draws import SharedDraws
from boxscore.engine.result import Result, defined

FORMAT_VERSION = 1
# Where one model's wording of a warning differs from another's: counts, and examples in brackets.
_DETAILS = re.compile(r"\(.*?\)|\d+(?:[,.]\d+)*")


@dataclass(frozen=True, eq=False)
class Standing:
    """One model. Scores run from 0 to 1, and NaN means undefined."""

    name: str
    map: float
    low: float
    high: float
    metrics: Mapping[str, float] = field(repr=False)
    classes: Mapping[str, float] = field(repr=False)
    """The AP of each class that has objects, or its miss rate if that is the headline."""
    against_best: Difference = field(repr=False)
    """With the best model as A. The interval allows for the number of models."""

    @property
    def tied_with_best(self) -> bool:
        """Whether the images cannot tell it from the best."""
        return self.against_best.verdict != "worse"

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **{name: defined(getattr(self, name)) for name in ("map", "low", "high")},
            "tied_with_best": self.tied_with_best,
            "against_best": self.against_best.to_json(),
            "metrics": {name: defined(value) for name, value in self.metrics.items()},
            "classes": {name: defined(value) for name, value in self.classes.items()},
        }


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Leaderboard:
    """Models ranked by the protocol's headline."""

    models: Sequence[Standing]
    best: Result
    """The whole result of the first. The others' are not kept, so that memory does not grow with them."""
    bootstrap: Bootstrap
    groups: ImageGroups
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    doubts: tuple[str, ...]

    def by_class(self, name: str) -> list[Standing]:
        """Return the models in the order of their scores on one class."""
        sign = 1 if self.best.lower_is_better() else -1
        return sorted(self.models, key=lambda model: sign * model.classes[name])

    @property
    def best_by_class(self) -> dict[str, str]:
        """The name of the best model for each class that has objects."""
        return {name: self.by_class(name)[0].name for name in self.models[0].classes}

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore compare` prints as JSON for three models or more."""
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.best.protocol.settings(),
            **self.bootstrap.to_json(),
            "groups": self.groups.to_json(),
            "models": [model.to_json() for model in self.models],
            "best_by_class": self.best_by_class,
            "assumptions": list(self.assumptions),
            "warnings": list(self.warnings),
            "doubts": list(self.doubts),
        }

    def __repr__(self) -> str:
        return f"<Leaderboard of {len(self.models)} models: {self.models[0].name} leads>"

    def __str__(self) -> str:
        from boxscore.render.leaderboard import leaderboard_summary
        from boxscore.render.terminal import as_text

        return as_text(leaderboard_summary(self), self.warnings, self.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)


class _Entry(NamedTuple):
    """What is kept of a result."""

    order: float
    source: str | None
    """The name of the detections' file."""
    own: Estimate
    metrics: Mapping[str, float]
    classes: Mapping[str, float]
    spread: Spread
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    doubts: tuple[str, ...]


def _entry(result: Result, draws: SharedDraws, bootstrap: Bootstrap) -> _Entry:
    model = draws.resampler(result)
    spread = Spread.of(model, model.resampled, model.observed, draws.groups, bootstrap)
    names = map(result.class_list.name, model.labels.tolist())
    return _Entry(
        np.nan_to_num(result.map) * (1 if result.lower_is_better() else -1),
        None if result.dataset is None else result.dataset.detections.source.name,
        own_estimates(model, spread, bootstrap)[0],
        result.metrics,
        dict(zip(names, model.observed[1:].tolist(), strict=True)),
        spread,
        result.assumptions,
        result.warnings,
        result.doubts,
    )


def _gist(note: str, entry: _Entry) -> str:
    """Return a note without its file's name. A warning that is no doubt loses its details too."""
    message = Message(note)
    finding = message.finding.replace(entry.source, "") if entry.source else message.finding
    if note in entry.warnings and note not in entry.doubts:
        finding = _DETAILS.sub("", finding)
    return Message(finding, *message.remedies)


def _said_once(entries: Mapping[str, _Entry], kind: str) -> tuple[str, ...]:
    """Join the models' notes of a kind. Of those with one gist only the first is spelled out."""
    notes = {name: getattr(entry, kind) for name, entry in entries.items()}
    alike: dict[tuple[str, int], dict[str, str]] = {}
    for name, own in notes.items():
        seen = Counter[str]()  # Two notes of one model stay apart.
        for note in own:
            is_shared = all(note in others for others in notes.values())
            gist = note if is_shared else _gist(note, entries[name])
            seen[gist] += 1
            alike.setdefault((gist, seen[gist]), {})[name] = note

    def said(by_model: Mapping[str, str]) -> str:
        (first, note), *rest = by_model.items()
        is_of_all = len(by_model) == len(entries)
        if all(other == note for _, other in rest):
            return note if is_of_all else Message(f"{', '.join(by_model)}:", note)
        others = "every other model" if is_of_all else ", ".join(name for name, _ in rest)
        return Message(f"{first}:", note, f"The same goes for {others}, with other details.")

    return tuple(map(said, alike.values()))


def ranked(names: Sequence[str], results: Iterable[Result], bootstrap: Bootstrap) -> Leaderboard:
    """Take the results one at a time."""
    entries: dict[str, _Entry] = {}
    for result in results:
        if not entries:
            draws, best = SharedDraws(result, bootstrap.group_by), result
        entry = _entry(result, draws, bootstrap)
        if all(entry.order < other.order for other in entries.values()):
            best = result
        entries[names[len(entries)]] = entry
        del result  # Or it would live on while the next is read.

    order = sorted(entries, key=lambda name: entries[name].order)
    first = entries[order[0]]
    # Whichever model is truly the best has this many others that could beat it by chance.
    confidence = 1 - (1 - bootstrap.confidence) / max(len(entries) - 1, 1)

    def standing(name: str) -> Standing:
        entry = entries[name]
        (lead,) = entry.spread.headline_minus(first.spread).of_differences(confidence)
        against = Difference(
            first.own.value, entry.own.value, lead.value, lead.low, lead.high, best.lower_is_better()
        )
        return Standing(
            name, entry.own.value, entry.own.low, entry.own.high, entry.metrics, entry.classes, against
        )

    notes = {kind: _said_once(entries, kind) for kind in ("assumptions", "warnings", "doubts")}
    return Leaderboard(
        models=list(map(standing, order)), best=best, bootstrap=bootstrap, groups=draws.groups, **notes
    )
