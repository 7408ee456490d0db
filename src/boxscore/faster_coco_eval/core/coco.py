# ruff: noqa: N802, N803
"""`faster_coco_eval.core.coco`."""

from typing import Any

from boxscore import pycocotools
from boxscore._util.files import PathLike
from boxscore.faster_coco_eval.unsupported import NamesWhatIsMissing, refuse_options


class COCO(pycocotools.COCO, NamesWhatIsMissing):
    """pycocotools' class, which here also takes a dataset as a dict."""

    def __init__(self, annotation_file: PathLike | dict[str, Any] | None = None, **options: Any) -> None:
        refuse_options("COCO", options)
        if isinstance(annotation_file, dict):
            super().__init__()
            self.dataset = dict(annotation_file)
            self.createIndex()
        else:
            super().__init__(annotation_file)

    def loadRes(self, resFile: Any, **options: Any) -> pycocotools.COCO:
        refuse_options("loadRes", options)
        # Callers also pass a dataset of pycocotools' class as `self`.
        return pycocotools.COCO.loadRes(self, resFile)
