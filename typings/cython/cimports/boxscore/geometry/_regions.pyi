from boxscore.geometry._regions import *  # noqa: F403
