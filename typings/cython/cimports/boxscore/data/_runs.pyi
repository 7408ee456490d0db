from boxscore.data._runs import *  # noqa: F403
