"""Mistakes drawn on their pictures, and saved in folders by class and type."""

from boxscore.render.pictures.saving import CROPS, WHOLE_PICTURES, Drawn, Framing, Progress, save_drawn

__all__ = ["CROPS", "WHOLE_PICTURES", "Drawn", "Framing", "Progress", "save_drawn"]
