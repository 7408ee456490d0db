"""Why the same detections get different scores under different protocols."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from boxscore.analysis.headline import headline_only
from boxscore.engine.metrics import class_mean
from boxscore.engine.result import defined
from boxscore.engine.scoring import score
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset

FORMAT_VERSION = 1

# A field that changes in the same step as another, as a sampled integration is not valid without a grid.
_GOES_WITH = {"recall_grid": "integration", "default_sigmas": "keypoint_sigmas"}


@dataclass(frozen=True)
class Scored:
    """The outcome of one real evaluation."""

    protocol: Protocol
    map: float
    ap50: float
    """NaN if 0.5 is not among the protocol's thresholds."""

    @classmethod
    def of(cls, dataset: Dataset, protocol: Protocol, *known: Self) -> Self:
        """Evaluate, unless one of `known` differs only in what has no bearing on the two numbers."""
        rules = headline_only(protocol)
        for other in known:
            if replace(headline_only(other.protocol), name=rules.name) == rules:
                return replace(other, protocol=protocol)
        # Only two numbers are kept, so that a walk holds one evaluation in memory at a time.
        result = score(dataset, rules)
        index = None if protocol.class_iou else protocol.threshold_index(0.5)
        if index is None:
            return cls(protocol, result.map, float("nan"))
        return cls(protocol, result.map, class_mean(result.totals.ap[0, :, index], result.totals.weights))

    def minus(self, other: "Scored") -> float:
        """Subtract two mAPs so that any sum of such differences is free of rounding."""
        # From 1 to 2, doubles are evenly spaced.
        return (1 + self.map) - (1 + other.map)

    def to_json(self) -> dict[str, Any]:
        return {"protocol": self.protocol.settings(), "map": defined(self.map), "ap50": defined(self.ap50)}


@dataclass(frozen=True)
class Step:
    """One rule changed, on top of all the steps before."""

    rules: tuple[str, ...]
    """The fields of `Protocol` that change."""
    before: Scored
    after: Scored

    @property
    def change(self) -> float:
        return self.after.minus(self.before)

    @property
    def idle(self) -> bool:
        """Whether the change is only rounding, such as that from a guard against dividing by zero."""
        return abs(self.change) < 1e-9

    def to_json(self) -> dict[str, Any]:
        before, after = self.before.protocol.settings(), self.after.protocol.settings()
        return {
            "rules": {rule: {"from": before[rule], "to": after[rule]} for rule in self.rules},
            "map": defined(self.after.map),
            "change": defined(self.change),
        }


@dataclass(frozen=True)
class Walk:
    """The way from one protocol to another. The steps' changes sum exactly to the gap."""

    start: Scored
    end: Scored
    steps: tuple[Step, ...]

    @classmethod
    def of(cls, dataset: Dataset, start: Scored, end: Scored) -> Self:
        steps, here = [], start
        # Rules for other shapes get no step, and change along with the first.
        idle = [field.name for field in fields(Protocol) if not end.protocol.applies(field.name)]
        for rules in differing_rules(start.protocol, end.protocol):
            changes = {rule: getattr(end.protocol, rule) for rule in (*idle, *rules)}
            protocol = replace(here.protocol, **changes)
            steps.append(Step(rules, here, Scored.of(dataset, protocol, here, end)))
            here = steps[-1].after
        return cls(start, end, tuple(steps))

    @property
    def gap(self) -> float:
        return self.end.minus(self.start)

    def to_json(self) -> dict[str, Any]:
        return {
            "from": self.start.to_json(),
            "to": self.end.to_json(),
            "gap": defined(self.gap),
            "steps": [step.to_json() for step in self.steps],
        }


def differing_rules(start: Protocol, end: Protocol) -> list[tuple[str, ...]]:
    """List the fields in which two protocols differ, a step at a time, in the order of their definition."""
    steps: dict[str, list[str]] = {}
    for rule in (field.name for field in fields(Protocol)):
        if rule != "name" and end.applies(rule) and getattr(start, rule) != getattr(end, rule):
            steps.setdefault(_GOES_WITH.get(rule, rule), []).append(rule)
    # A cap is lifted only after the one that replaces it is set, or a crowded image could stop the walk.
    if "max_dets" in steps and not end.max_dets and "max_dets_per_image" in steps:
        steps["max_dets"], steps["max_dets_per_image"] = steps["max_dets_per_image"], steps["max_dets"]
    # A headline cannot outlive its subset, so the next one comes before it goes, or together with its own.
    if start.metrics[0].subset is not None and "metrics" in steps:
        if end.metrics[0].subset is None:
            steps = {"metrics": steps.pop("metrics")} | steps
        else:
            steps["metrics"] += steps.pop("area_ranges", [])
    return list(map(tuple, steps.values()))


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One set of detections under each protocol that applies, or else the walk between two."""

    dataset: Dataset
    scores: Mapping[str, Scored]
    skipped: Mapping[str, str]
    """Why each of the other protocols does not apply."""
    warnings: tuple[str, ...]
    walk: Walk | None = None
    doubts: tuple[str, ...] = ()
    """Those of the warnings that put the numbers in doubt."""

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore explain` prints as JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "scores": [{"name": name, **scored.to_json()} for name, scored in self.scores.items()],
            "skipped": [{"name": name, "reason": reason} for name, reason in self.skipped.items()],
            "walk": self.walk and self.walk.to_json(),
            "assumptions": list(self.dataset.assumptions),
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        return (
            f"<Explanation: {', '.join(f'{name} {scored.map:.4f}' for name, scored in self.scores.items())}>"
        )

    def __str__(self) -> str:
        from boxscore.render.explanation import explanation_summary
        from boxscore.render.terminal import as_text

        return as_text(explanation_summary(self), self.warnings, self.doubts)
