"""Suspect labels as a file for an annotation tool, in which a person can accept or reject each fix."""

from boxscore.render.review.saving import Reviewed, check_review_file, save_review

__all__ = ["Reviewed", "check_review_file", "save_review"]
