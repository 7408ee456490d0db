"""Class ids that are shifted or in another order: detections lie on objects, under the wrong classes."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.wording import format_list
from boxscore.loading.checks.chance import (
    ENOUGH_TO_REFUSE,
    ENOUGH_TO_WARN,
    FEWEST_TO_REFUSE,
    FEWEST_TO_WARN,
    LEAD,
    surprise,
)
from boxscore.loading.checks.problems import Suspicion
from boxscore.loading.checks.sample import Sample
from boxscore.loading.class_maps import COMMON_RULES, by_rule, with_ids
from boxscore.loading.pairing import Pairing
from boxscore.tables.catalogues import Classes, Key, key_order
from boxscore.tables.naming import UNKNOWN, find_classes, has_names
from boxscore.tables.objects import Detections

_USUAL_AGREEMENT = 0.75
_NEARLY_ALL = 0.9
_FEWEST_VOTES = 3
_LONGEST_TABLE = 20


@dataclass(frozen=True, eq=False)
class Votes:
    """For each object with a confident detection on it, the two classes."""

    said: Indices
    true: Indices

    @classmethod
    def of(cls, sample: Sample) -> "Votes":
        hits = sample.hits
        said, true = sample.dataset.detections.label[hits.detection], sample.dataset.truth.label[hits.truth]
        # One box may carry several classes, on either side. Any agreement clears both of its parties.
        agrees = said == true
        cleared = np.zeros(len(sample.dataset.detections), np.bool_)
        cleared[hits.detection[agrees]] = True
        pairs = np.concatenate([np.flatnonzero(agrees), np.flatnonzero(~cleared[hits.detection])])
        pairs = pairs[np.unique(hits.truth[pairs], return_index=True)[1]]
        return cls(said[pairs], true[pairs])

    def look_right(self) -> bool:
        """Whether most classes agree, overall and within each class that is seen a few times."""
        wrong = self.said[self.said != self.true]
        if len(wrong) > (1 - _USUAL_AGREEMENT) * len(self.said):
            return False
        seen = np.bincount(self.said)
        misses = np.bincount(wrong, minlength=len(seen))
        return not ((misses >= _FEWEST_VOTES) & (misses > _USUAL_AGREEMENT * seen)).any()


@dataclass(frozen=True)
class Trial:
    """How a mapping of classes fares on the votes that it changes."""

    changed: int
    right: int
    right_as_read: int
    surprise: float

    @classmethod
    def of(cls, votes: Votes, mapping: Indices) -> "Trial":
        mapped = mapping[votes.said]
        changed = mapped != votes.said
        count, right = int(changed.sum()), int((mapped == votes.true)[changed].sum())
        # By luck, a class is right as often as it is common. The last entry stands for no class at all.
        shares = np.bincount(votes.true, minlength=len(mapping) + 1) / max(len(votes.true), 1)
        odds = surprise(right, count, float(shares[mapped[changed]].mean())) if right else 0.0
        return cls(count, right, int((votes.said == votes.true)[changed].sum()), odds)

    @property
    def gain(self) -> int:
        return self.right - self.right_as_read

    @property
    def wins(self) -> bool:
        return self.right >= max(FEWEST_TO_WARN, self.changed / 2, LEAD * self.right_as_read)

    def evidence(self) -> str:
        return (
            f"of {self.changed:,} objects with a confident detection whose class would change, "
            f"{self.right:,} then get the right one, against {self.right_as_read:,} as read"
        )


@dataclass(frozen=True, eq=False)
class RuleTrial:
    name: str
    trial: Trial
    ids: int
    """How many ids the detections use."""
    strays: list[Key]
    """Those that the truth lacks, as read."""
    strays_left: int


@dataclass(frozen=True, eq=False)
class ClassCheck:
    votes: Votes
    detections: Detections
    """As they were read, with their own classes."""
    pairing: Pairing

    def suspicions(self) -> Iterator[Suspicion]:
        used = np.flatnonzero(np.bincount(self.detections.label)).tolist()
        rule = self._best_rule(used)
        renumbered = rule and self._renumbered(rule)
        # A rule can be right for the commonest classes by accident, and wrong for the rest.
        learnt = self._trial_of(self._moves())
        explained = rule and renumbered and rule.trial.gain >= _NEARLY_ALL * learnt.gain - FEWEST_TO_WARN
        if suspicion := renumbered if explained else self._reordered(used) or renumbered:
            yield suspicion

    @property
    def _known(self) -> Classes:
        return self.pairing.classes.take(range(len(self.pairing.class_link.truth)))

    def _suspicion(self, finding: str, remedy: str, strong: bool) -> Suspicion:
        return Suspicion(f"{self.detections.source.name}: {finding}.", remedy, "--class-map", "0", strong)

    def _best_rule(self, used: list[int]) -> RuleTrial | None:
        """Try the common rules. Of those that the votes bear out equally, take the one that fits most ids."""
        detected, known = self.detections.classes, self._known
        keys, labels = detected.take(used).keys, self.pairing.class_link.detections[used]
        if not all(isinstance(key, int) for key in keys):
            return None
        strays = [key for key, label in zip(keys, labels, strict=True) if label >= len(known)]
        tried = []
        for rule in COMMON_RULES:
            ids = [-1 if key is None else key for key in by_rule(rule, keys, known)]
            found = find_classes(with_ids(detected, ids), known)
            mapping = np.arange(len(self.pairing.classes), dtype=np.int32)
            mapping[labels] = [len(mapping) if label == UNKNOWN else label for label in found]
            trial = Trial.of(self.votes, mapping)
            tried.append(RuleTrial(rule, trial, len(keys), sorted(strays), found.count(UNKNOWN)))
        return max(tried, key=lambda rule: (rule.trial.gain, -rule.strays_left))

    def _renumbered(self, rule: RuleTrial) -> Suspicion | None:
        trial, evidence, strong, likely = rule.trial, [], False, False
        if mends := bool(rule.strays) and not rule.strays_left:
            evidence.append(f"the truth has no class {format_list(rule.strays)}, and then every id fits")
            # Where the truth lists its classes and no detection has one of them, there is nothing to score.
            listed = self._known.names is not None and not has_names(self.detections.classes)
            strong = listed and len(rule.strays) == rule.ids
        if trial.wins:
            evidence.append(trial.evidence())
            strong |= trial.right >= FEWEST_TO_REFUSE and (mends or trial.surprise >= ENOUGH_TO_REFUSE)
            likely = mends or trial.surprise >= ENOUGH_TO_WARN or trial.right >= _NEARLY_ALL * trial.changed
        if not (strong or likely):
            return None
        finding = f"the class ids seem to {COMMON_RULES[rule.name]}: {'; '.join(evidence)}"
        return self._suspicion(finding, f"Pass --class-map {rule.name}.", strong)

    def _moves(self) -> dict[int, int]:
        """Return the classes whose detections mostly lie on one other class, which no other class claims."""
        votes = Counter(zip(self.votes.said.tolist(), self.votes.true.tolist(), strict=True))
        seen = Counter(self.votes.said.tolist())
        claims: dict[int, int] = {}
        for (said, true), count in votes.most_common():
            if 2 * count > seen[said] and (true not in claims or said == true):
                claims[true] = said
        return {said: true for true, said in claims.items() if said != true}

    def _trial_of(self, moves: dict[int, int]) -> Trial:
        mapping = np.arange(len(self.pairing.classes), dtype=np.int32)
        mapping[list(moves)] = list(moves.values())
        return Trial.of(self.votes, mapping)

    def _reordered(self, used: list[int]) -> Suspicion | None:
        """Learn a mapping from the votes, and ask more of it the more it was free to choose."""
        moves, classes, known = self._moves(), self.pairing.classes, len(self._known)
        wholesale = 2 * np.isin(self.votes.said, list(moves)).sum() > len(self.votes.said)
        if not wholesale:
            # A few classes may be confused one way in earnest; not both ways, nor with one the truth lacks.
            seen = np.bincount(self.votes.said)
            moves = {said: true for said, true in moves.items() if seen[said] >= _FEWEST_VOTES}
            while loose := [said for said in moves if said < known and said not in moves.values()]:
                moves = {said: true for said, true in moves.items() if said not in loose}
        trial = self._trial_of(moves)
        odds = trial.surprise - len(moves) * math.log(max(known, 1))
        if not trial.wins or odds < ENOUGH_TO_WARN:
            return None

        detected, labels = self.detections.classes, self.pairing.class_link.detections
        moved = [index for index in key_order(detected.keys) if labels[index] in moves]
        examples = [f"{detected.name(index)} on {classes.name(moves[labels[index]])}" for index in moved]
        entries = [(str(detected.keys[index]), str(classes.keys[moves[labels[index]]])) for index in moved]
        unsettled = (
            set(labels[used].tolist())
            - moves.keys()
            - set(self.votes.said[self.votes.said == self.votes.true])
        )
        plain = not any("," in key or "=" in key for entry in entries for key in entry)
        if plain and len(entries) <= _LONGEST_TABLE and not (wholesale and unsettled):
            remedy = f"Pass --class-map {shlex.quote(','.join(map('='.join, entries)))}."
        else:
            remedy = "List every class as `detected: true` in a file, and pass --class-map FILE."
        if not has_names(detected) and has_names(self._known):
            remedy += " Or give the detector's own names, in its order, with --dt-names FILE."
        # Classes that the truth lacks are only reported, as long as others pair.
        swapped = any(said < known for said in moves) or not (self.votes.said == self.votes.true).any()
        return self._suspicion(
            f"the classes seem to be reordered or renamed ({format_list(examples)}): {trial.evidence()}",
            remedy,
            strong=swapped and odds >= ENOUGH_TO_REFUSE,
        )
