"""What `import pycocotools` finds in a child process. It puts the drop-in in its own place."""

import sys
from importlib import import_module

from boxscore.pycocotools.installing import redirect_imports

redirect_imports()
sys.modules[__name__] = import_module("boxscore.pycocotools")
