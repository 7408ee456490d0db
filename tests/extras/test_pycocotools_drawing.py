import matplotlib.pyplot as plt
import numpy as np

from boxscore.pycocotools import COCO


def test_show_anns_draws_every_kind_of_shape():
    place = {"image_id": 1, "category_id": 1, "bbox": [2, 2, 6, 6]}
    pose = {"segmentation": [[2, 2, 8, 2, 2, 8]], "keypoints": [3, 3, 2, 5, 4, 1, 0, 0, 0]}
    crowd = {"segmentation": {"size": [10, 10], "counts": [90, 10]}}
    coco = COCO()
    coco.dataset = {"images": [{"id": 1}], "categories": [{"id": 1, "skeleton": [[1, 2], [2, 3]]}]}
    coco.createIndex()
    plt.switch_backend("agg")
    axes = plt.imshow(np.zeros((10, 10))).axes
    coco.showAnns([place | pose, place | crowd], draw_bbox=True)
    outline, box, _ = (patch.get_xy()[:-1].tolist() for patch in axes.patches)
    assert (outline, box) == ([[2, 2], [8, 2], [2, 8]], [[2, 2], [8, 2], [8, 8], [2, 8]])
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[3, 3], [5, 4]]]
    assert axes.collections[0].get_offsets().tolist() == [[3, 3], [5, 4]]
    assert set(axes.images[1].get_array()[..., 3].nonzero()[1]) == {9}
    plt.close()
