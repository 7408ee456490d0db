"""Detections that lie on objects under the wrong classes, because the sides number or name them apart.

A detector confuses classes too. What tells a renumbering from that is that it is one to one, and that under
it the present reading is right no more often than by chance.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows, cell_numbers
from boxscore._util.frozen import frozen
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.loading.checks.chance import (
    ENOUGH_TO_REFUSE,
    ENOUGH_TO_WARN,
    FEWEST_TO_REFUSE,
    FEWEST_TO_WARN,
    distinct,
    surprise,
)
from boxscore.loading.checks.parts import Part, examples, find_part, find_scattered
from boxscore.loading.checks.problems import Problem, misreading
from boxscore.loading.checks.scene import HIT, Scene
from boxscore.loading.class_maps import COMMON_RULES, by_rule, with_ids
from boxscore.tables.catalogues import UNKNOWN, Classes, Key, key_order
from boxscore.tables.naming import find_classes, has_names

_USUAL_AGREEMENT = 0.75
_NEARLY_ALL = 0.9
_FEWEST_VOTES = 3
# The mended reading must be right this many times as often as the present one.
_LEAD = 4


@frozen
class Votes:
    """For each object with one of the best detections on it, the two classes."""

    said: Indices
    true: Indices
    image: Indices
    boxes: Floats

    @classmethod
    def of(cls, scene: Scene) -> "Votes":
        overlaps, partners = scene.as_read
        rows = np.flatnonzero(overlaps >= HIT)[::-1]
        agreeing = rows[scene.best.label[rows] == scene.objects.label[partners[rows]]]
        # An object's vote is that of any detection that agrees, and else of the best.
        voter = np.full(len(scene.objects), -1)
        voter[partners[rows]] = rows
        voter[partners[agreeing]] = agreeing
        objects = scene.objects.take(np.flatnonzero(voter >= 0))
        return cls(scene.best.label[voter[voter >= 0]], objects.label, objects.image, objects.boxes)

    @classmethod
    def at_a_glance(cls, scene: Scene) -> "Votes":
        """Let the witnesses vote, most of which are matched already. An object may vote several times."""
        best, (rows, _, partners) = scene.best, scene.unmatched
        true = best.label.copy()
        true[rows] = scene.objects.label[partners]
        voters = np.flatnonzero(scene.witnesses & ~scene.misses)
        return cls(best.label.take(voters), true.take(voters), best.image.take(voters), best.boxes[:0])

    def take(self, rows: Rows | Bools) -> "Votes":
        return Votes(self.said[rows], self.true[rows], self.image[rows], self.boxes[rows])

    def look_right(self) -> bool:
        """Whether most classes agree, overall and within each class that is seen a few times."""
        wrong = self.said[self.said != self.true]
        seen = np.bincount(self.said)
        misses = np.bincount(wrong, minlength=len(seen))
        is_lost = (misses >= _FEWEST_VOTES) & (misses > _USUAL_AGREEMENT * seen)
        return len(wrong) <= (1 - _USUAL_AGREEMENT) * len(self.said) and not is_lost.any()

    def favourites(self, classes: int, *, of_true: bool = False) -> tuple[Offsets, Offsets, Offsets]:
        """For each detected or true class: its commonest counterpart, their votes, and all its votes."""
        own, other = (self.true, self.said) if of_true else (self.said, self.true)
        cells, counts = np.unique(cell_numbers(own, other, classes), return_counts=True)
        owners, others = np.divmod(cells, classes)
        # The last to be written is the commonest, and of equals the one that agrees.
        order = np.argsort(2 * counts + (owners == others), kind="stable")
        favourite, most = np.arange(classes), np.zeros(classes, np.int64)
        favourite[owners[order]], most[owners[order]] = others[order], counts[order]
        return favourite, most, np.bincount(own, minlength=classes)


@frozen
class Renumbering:
    """How a mapping of classes fares on the votes that it changes."""

    votes: Votes
    mapping: Rows
    """For each class, the one that its detections should have. One past the last stands for none."""
    choices: float = 0
    """The log of the number of mappings that it was chosen from to suit the votes."""
    cause: str = "the classes seem to be reordered or renamed"

    @cached_property
    def changed(self) -> Votes:
        return self.votes.take(self.mapping[self.votes.said] != self.votes.said)

    @cached_property
    def right(self) -> int:
        return int((self.mapping[self.changed.said] == self.changed.true).sum())

    @cached_property
    def right_as_read(self) -> int:
        return int((self.changed.said == self.changed.true).sum())

    @property
    def gain(self) -> int:
        return self.right - self.right_as_read

    @property
    def wins(self) -> bool:
        return self.right >= max(FEWEST_TO_WARN, len(self.changed.said) / 2, _LEAD * self.right_as_read)

    @cached_property
    def surprise(self) -> float:
        """By luck, a class is right as often as it is common. Repeats of one box count once."""
        if not self.wins:
            return 0
        shares = np.bincount(self.votes.true, minlength=len(self.mapping) + 1) / len(self.votes.true)
        votes = self.changed.take(distinct(self.changed.boxes, self.changed.said, self.changed.true))
        mapped = self.mapping[votes.said]
        return (
            surprise(int((mapped == votes.true).sum()), len(mapped), float(shares[mapped].mean()))
            - self.choices
        )

    @cached_property
    def is_complete(self) -> bool:
        """Whether it leaves few of the classes that are nearly always taken for another."""
        count = len(self.mapping) + 1
        lost = []
        for said in self.votes.said, self.mapping[self.votes.said].astype(np.int32):
            votes = Votes(said, self.votes.true, self.votes.image, self.votes.boxes)
            favourite, most, seen = votes.favourites(count, of_true=True)
            lost.append(
                most[(favourite != np.arange(count)) & (2 * most > seen) & (most >= FEWEST_TO_WARN)].sum()
            )
        return bool(lost[1] <= (1 - _USUAL_AGREEMENT) * lost[0])

    @property
    def is_proof(self) -> bool:
        return self.surprise >= ENOUGH_TO_REFUSE and self.right >= FEWEST_TO_REFUSE and self.is_complete

    @property
    def evidence(self) -> str:
        return (
            f"of {len(self.changed.said):,} objects with a confident detection whose class would change, "
            f"{self.right:,} then get the right one, against {self.right_as_read:,} as read"
        )


def class_problems(scene: Scene) -> Iterator[Problem]:
    if scene.protocol.class_agnostic or len(scene.classes) < 2:
        return
    glance = _ClassCheck(scene, Votes.at_a_glance(scene))
    suspect = any(scene.classes.unlabelled or ()) or not glance.votes.look_right()
    if suspect or glance.failing_part():
        check = _ClassCheck(scene, Votes.of(scene))
        if problem := (suspect and check.of_whole_set()) or check.of_a_part():
            yield problem


@frozen
class _Rule:
    name: str
    renumbering: Renumbering
    strays_left: int
    """How many of the ids in use the truth still lacks."""


@frozen
class _ClassCheck:
    scene: Scene
    votes: Votes

    @cached_property
    def is_stray(self) -> Bools:
        return np.array(self.scene.classes.unlabelled or [False] * len(self.scene.classes), np.bool_)

    @cached_property
    def detected(self) -> tuple[Classes, list[int]]:
        """The classes that the detections use, as read, and their places in the shared catalogue."""
        classes, reading = self.scene.classes, self.scene.reading
        if reading.detected_classes is None:
            labels = np.flatnonzero(self.scene.class_counts).tolist()
            return Classes(classes.take(labels).keys), labels
        label_of: dict[Key | None, int] = {key: label for label, key in enumerate(classes.keys)}
        paired = [label_of.get(key, UNKNOWN) for key in reading.paired_keys]
        used = [
            at
            for at in key_order(reading.detected_classes.keys)
            if paired[at] != UNKNOWN and self.scene.class_counts[paired[at]]
        ]
        return reading.detected_classes.take(used), [paired[at] for at in used]

    def of_whole_set(self) -> Problem | None:
        rule = self._best_rule(self.votes)
        by_rule = rule and self._by_rule(rule)
        learnt = max(self._gap(), self._learnt(), key=lambda each: (each.is_proof, each.gain))
        # A rule can be right for the commonest classes by accident, and wrong for the rest.
        if rule and by_rule and rule.renumbering.gain >= _NEARLY_ALL * learnt.gain - FEWEST_TO_WARN:
            return by_rule
        found = [problem for problem in (self._renamed(), self._reordered(learnt), by_rule) if problem]
        if learnt.is_proof and not self.is_stray[learnt.changed.said].all():
            found = found[-1 - bool(by_rule) :]
        return max(found, key=lambda problem: problem.fatal, default=None)

    def failing_part(self) -> tuple[Part, Bools, bool] | None:
        """Return a part in which whole images have the wrong classes, those images, and if it is stark."""
        votes, images = self.votes, self.scene.images
        is_wrong = votes.said != votes.true
        if np.count_nonzero(is_wrong) < 2 * FEWEST_TO_REFUSE:
            return None
        # The objects of one class in one image tend to be mistaken together, so a run of them counts once.
        once = np.append(True, (votes.image[1:] != votes.image[:-1]) | (votes.true[1:] != votes.true[:-1]))
        seen, wrong = (
            np.bincount(votes.image.compress(rows), minlength=len(images)) for rows in (once, once & is_wrong)
        )
        failing = 3 * wrong > 2 * seen
        part = find_part(failing, seen > 0, images)
        if (
            part
            and part.surprise >= ENOUGH_TO_REFUSE
            and part.share >= _USUAL_AGREEMENT
            and part.share_elsewhere <= 0.4
        ):
            return part, failing, True
        part = find_scattered(wrong, seen)
        return (part, failing, False) if part and part.surprise >= ENOUGH_TO_WARN else None

    def of_a_part(self) -> Problem | None:
        """One process or one batch of files may have used another label list."""
        if not (found := self.failing_part()):
            return None
        (part, failing, is_stark), votes, images = found, self.votes, self.scene.images
        inside = _ClassCheck(self.scene, votes.take(part.members[votes.image]))
        if (
            len(distinct(inside.votes.boxes)) < 2 * FEWEST_TO_REFUSE
            or len(set(inside.votes.said)) < _FEWEST_VOTES
        ):
            return None
        rule, learnt = self._best_rule(inside.votes), inside._learnt()
        cause = ""
        if rule and rule.renumbering.is_proof:
            cause = f" Their ids seem to {COMMON_RULES[rule.name]}: {rule.renumbering.evidence}."
        elif learnt.is_proof:
            cause = (
                f" Their classes seem to be reordered ({self._table(learnt.mapping)[0]}): {learnt.evidence}."
            )
        if not (cause or is_stark):
            return None
        return self._problem(
            f"in {part.name}, the detections lie on objects under the wrong class in "
            f"{examples(failing & part.members, images)}, far more than elsewhere.{cause}",
            "Check that all detections were made with one list of labels.",
            # Images that were picked for being wrong could be a detector's own weakness.
            proven=bool(cause and (is_stark or part.surprise >= 2 * ENOUGH_TO_REFUSE)),
        )

    def _problem(
        self, finding: str, *advice: str | Remedy, proven: bool, settled_by: str = "class_map"
    ) -> Problem:
        source = self.scene.reading.detections
        if source.format == "batch":
            advice = ("Give both sides the same labels.",)
        return misreading(f"{source.name}: {finding}", *advice, proven=proven, settled_by=settled_by)

    def _best_rule(self, votes: Votes) -> _Rule | None:
        """Try the common rules. Of those that the votes bear out equally, take the one that fits most ids."""
        (detected, labels), count = self.detected, len(self.scene.classes)
        if (
            self.scene.reading.class_table
            or not labels
            or not all(isinstance(key, int) for key in detected.keys)
        ):
            return None
        listed = np.flatnonzero(~self.is_stray).tolist()
        known, catalogue = self.scene.classes.take(listed), self.scene.reading.detected_classes or detected
        tried = []
        for name in COMMON_RULES:
            ids = [-1 if key is None else key for key in by_rule(name, detected.keys, known)]
            found = find_classes(with_ids(catalogue, ids), known)
            mapping = np.arange(count)
            mapping[labels] = [count if position == UNKNOWN else listed[position] for position in found]
            tried.append(_Rule(name, Renumbering(votes, mapping), found.count(UNKNOWN)))
        return max(tried, key=lambda rule: (rule.renumbering.gain, -rule.strays_left))

    def _by_rule(self, rule: _Rule) -> Problem | None:
        (detected, labels), trial = self.detected, rule.renumbering
        strays = [key for key, label in zip(detected.keys, labels, strict=True) if self.is_stray[label]]
        evidence, proven, likely = [], False, False
        if mends := bool(strays) and not rule.strays_left:
            evidence.append(f"the truth has no class {format_list(strays)}, and then every id fits")
            # Where the truth names its classes and no detection has one of them, there is nothing to score.
            is_named = self.scene.classes.all_names() != list(map(str, self.scene.classes.keys))
            proven = is_named and not has_names(detected) and len(strays) == len(labels)
        if trial.wins:
            evidence.append(trial.evidence)
            # In a loop, a class that no target has had so far is still one of the truth's.
            counts_on_ids = mends and self.scene.reading.detections.format != "batch"
            proven |= trial.is_proof or (
                counts_on_ids and trial.right >= FEWEST_TO_REFUSE and trial.is_complete
            )
            likely = (
                mends
                or trial.surprise >= ENOUGH_TO_WARN
                or trial.right >= _NEARLY_ALL * len(trial.changed.said)
            )
        if not (proven or likely):
            return None
        finding = f"the class ids seem to {COMMON_RULES[rule.name]}: {'; '.join(evidence)}."
        return self._problem(finding, Remedy("class_map", rule.name), proven=proven)

    def _gap(self) -> Renumbering:
        """A label list that lacks a class, or has one too many, moves all later classes by one."""
        count, best = len(self.scene.classes), None
        order = np.array(key_order(self.scene.classes.keys))
        place = np.argsort(order)
        said, true = place[self.votes.said], place[self.votes.true]
        for step in 1, -1:
            gains = np.bincount(said, (true == said + step) * 1.0 - (true == said), count)
            first = count - 1 - int(np.cumsum(gains[::-1]).argmax())
            mapping, moved = np.arange(count), np.arange(first, count)
            mapping[order[moved]] = np.append(order, count)[moved + step]
            flaw, shift = ("lack a class", "low") if step > 0 else ("have an extra class", "high")
            cause = f"the detector's list of labels seems to {flaw}, so that later ids are one too {shift}"
            trial = Renumbering(self.votes, mapping, math.log(2 * count), cause)
            # One class that is taken for its neighbour is no such list.
            if np.count_nonzero(gains[first:] > 0) >= _FEWEST_VOTES and (
                best is None or trial.gain > best.gain
            ):
                best = trial
        return best or Renumbering(self.votes, np.arange(count))

    def _learnt(self) -> Renumbering:
        """Pair the classes that are each other's favourites by far."""
        count, own = len(self.scene.classes), np.arange(len(self.scene.classes))
        favourite, most, seen = self.votes.favourites(count)
        favoured, _, true_seen = self.votes.favourites(count, of_true=True)
        moves = (
            (favourite != own)
            & (favoured[favourite] == own)
            & (3 * most >= 2 * np.maximum(seen, true_seen[favourite]))
        )
        if 2 * seen[moves].sum() <= len(self.votes.said) or moves.sum() < _FEWEST_VOTES:
            # A few classes may be confused one way in earnest, but not in a ring.
            moves = _in_rings(moves & (most >= _FEWEST_VOTES), favourite)
        return Renumbering(self.votes, np.where(moves, favourite, own), moves.sum() * math.log(count))

    def _reordered(self, trial: Renumbering) -> Problem | None:
        if trial.surprise < ENOUGH_TO_WARN:
            return None
        shown, table = self._table(trial.mapping)
        advice: list[str | Remedy] = [Remedy("class_map", table)]
        if not has_names(self.detected[0]):
            advice.append(
                Remedy("dt_names", sentence="Or give the detector's own names, in its order, with {}.")
            )
        finding = f"{trial.cause} ({shown}): {trial.evidence}."
        return self._problem(finding, *advice, proven=trial.is_proof)

    def _renamed(self) -> Problem | None:
        """Find classes that the truth lacks, and that lie on a true class which is never detected."""
        count, own = len(self.scene.classes), np.arange(len(self.scene.classes))
        favourite, most, seen = self.votes.favourites(count)
        favoured = self.votes.favourites(count, of_true=True)[0]
        confident = np.bincount(self.scene.best.label[self.scene.is_sure], minlength=count)
        # Several may stand for one, as car and bus for vehicle, if most of their sure detections lie on it.
        is_apt = (favoured[favourite] == own) | ((most >= _FEWEST_VOTES) & (2 * most >= confident))
        moves = self.is_stray & (2 * most > seen) & (self.scene.class_counts[favourite] == 0) & is_apt
        trial = Renumbering(self.votes, np.where(moves, favourite, own))
        # Single votes are only added to a map that others call for.
        repeated = trial.changed.take((most >= FEWEST_TO_WARN)[trial.changed.said])
        objects = len(distinct(repeated.boxes))
        # In a loop, a class that no target has had so far is still one of the truth's.
        is_final = self.scene.reading.detections.format != "batch"
        if not trial.wins or objects < (FEWEST_TO_WARN if is_final else FEWEST_TO_REFUSE):
            return None
        proven = objects >= _FEWEST_VOTES and (is_final or trial.is_proof)
        shown, table = self._table(trial.mapping)
        return self._problem(
            f"classes that the truth lacks lie on classes that are never detected ({shown}): "
            f"{trial.evidence}.",
            Remedy("class_map", {**self.scene.reading.class_table, **table}),
            proven=proven,
            settled_by="class_rule",
        )

    def _table(self, mapping: Rows) -> tuple[str, dict[Key, Key]]:
        """Return a mapping in words, and as the value of `class_map`."""
        (detected, labels), classes = self.detected, self.scene.classes
        moved = [
            (at, int(mapping[label]))
            for at, label in enumerate(labels)
            if label != mapping[label] < len(classes)
        ]
        shown = format_list([f"{detected.name(at)} on {classes.name(label)}" for at, label in moved], 8)
        by_name = has_names(detected)
        return shown, {
            detected.name(at) if by_name else detected.keys[at]: classes.name(label)
            if by_name
            else classes.keys[label]
            for at, label in moved
        }


def _in_rings(moves: Bools, target: Offsets) -> Bools:
    """Keep the moves that lead back to where they start. No two have one target."""
    kept, starts = moves.copy(), moves.copy()
    starts[target[moves]] = False
    for label in np.flatnonzero(starts).tolist():
        while kept[label]:
            kept[label], label = False, target[label]
    return kept
