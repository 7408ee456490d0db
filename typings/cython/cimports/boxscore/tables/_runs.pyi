from boxscore.tables._runs import *  # noqa: F403
