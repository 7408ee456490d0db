"""A cap on each class's detections over the whole set, in a form that a shard of images can apply."""

from typing import NamedTuple, Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import Matches


class ClassCaps(NamedTuple):
    """The last detection of each class that the cap admits. Its score is -inf if the cap admits all."""

    score: Floats
    image: Indices
    rank: Indices

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        count, starts, matches = len(ranking.by_class), ranking.by_class.starts, ranking.matches
        caps = cls(np.full(count, -np.inf), np.zeros(count, np.int32), np.zeros(count, np.int32))
        is_cut = np.diff(starts) < ranking.detections
        last = ranking.by_class.rows[starts[1:][is_cut] - 1]
        caps.score[is_cut] = matches.score[last]
        caps.image[is_cut] = matches.image[last]
        caps.rank[is_cut] = matches.rank[last]
        return caps

    def admitted(self, matches: Matches, places: Indices) -> Bools:
        """Flag a shard's detections. `places` says where each of its images ranks among equal scores."""
        score, image, rank = (column[matches.label] for column in self)
        own = places[matches.image]
        wins_tie = (own < image) | ((own == image) & (matches.rank <= rank))
        admitted: Bools = (matches.score > score) | ((matches.score == score) & wins_tie)
        return admitted
