"""What `import pycocotools` finds in a spawned worker. It puts the drop-in in its own place."""

from boxscore.pycocotools.installing import alias_modules

alias_modules()
