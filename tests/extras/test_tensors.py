"""`Evaluator` on PyTorch's tensors."""

import subprocess
import sys

import pytest
import torch
from torchvision import tv_tensors

from boxscore import Evaluator, InputError
from tests.batches import assert_same, fed, images_of, shapes_example


def converted(images, convert):
    return [
        [{name: convert(value) for name, value in sample.items()} for sample in image] for image in images
    ]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_every_float_type_is_read_exactly(dtype):
    def convert(value):
        tensor = torch.tensor(value)
        return tensor.to(dtype).requires_grad_() if tensor.is_floating_point() else tensor

    tensors = converted(images_of(*shapes_example()), convert)
    result = fed(Evaluator(layout="xywh"), tensors).compute()
    assert_same(result, fed(Evaluator(layout="xywh"), converted(tensors, torch.Tensor.tolist)).compute())
    assert result.map > 0.5


def test_tensors_of_different_types_keep_their_values():
    boxes = torch.tensor([[4001, 0, 4003, 2]]), torch.tensor([[0, 0, 2, 2]], dtype=torch.bfloat16)
    images = [
        ({"boxes": box, "labels": [0], "scores": [1]}, {"boxes": box.tolist(), "labels": [0]})
        for box in boxes
    ]
    assert fed(Evaluator(), images).compute().map == 1


def test_torchvision_tensors_and_their_reuse():
    boxes = tv_tensors.BoundingBoxes([[0.0, 0, 9, 9]], format="XYXY", canvas_size=(20, 20))
    target = {"boxes": boxes, "labels": torch.tensor([1]), "image_id": torch.tensor([5])}
    pred = {"boxes": boxes.double(), "labels": torch.tensor([1]), "scores": torch.ones(1).double()}
    evaluator = fed(Evaluator(), [(pred, target)])
    for tensor in pred.values():
        tensor += 7
    assert evaluator.compute().classes["1"].tp == 1


def test_tensors_that_do_not_fit_together():
    preds = [{"boxes": torch.zeros(1, width), "labels": [0], "scores": [1]} for width in (4, 5)]
    with pytest.raises(InputError, match="cannot join the images' `boxes`"):
        Evaluator().update(preds, [{"labels": []}] * 2)


class OnAccelerator(torch.Tensor):
    """Stands in for a tensor on a GPU: only `cpu()` gives its values, and each call is counted."""

    transfers = 0
    device = torch.device("cuda", 0)

    def cpu(self):
        OnAccelerator.transfers += 1
        return self.as_subclass(torch.Tensor)

    def refuse(self, *args, **kwargs):
        raise AssertionError("The values were read on the device.")

    numpy = tolist = item = __array__ = __int__ = __float__ = __bool__ = refuse


@pytest.mark.parametrize(("iou_type", "fields"), [("bbox", 8), ("segm", 10)])
def test_one_transfer_for_each_field_and_batch(iou_type, fields):
    def with_masks(sample, size):
        return sample | {"masks": torch.rand(len(sample["labels"]), size, size + 1) < 0.8}

    torch.manual_seed(0)
    images = [
        [with_masks(sample, 5 + index) for sample in image]
        for index, image in enumerate(images_of(*shapes_example()))
    ]
    on_host = converted(images, torch.as_tensor)
    on_device = converted(on_host, lambda tensor: tensor.as_subclass(OnAccelerator))
    OnAccelerator.transfers = 0
    result = fed(Evaluator(layout="xywh", iou_type=iou_type), on_device, batch_size=12).compute()
    assert OnAccelerator.transfers == 2 * fields
    assert_same(result, fed(Evaluator(layout="xywh", iou_type=iou_type), on_host).compute())


def test_pytorch_is_not_imported():
    code = """
import sys, boxscore
image = {"boxes": [[0, 0, 1, 1]], "labels": [0], "scores": [1]}
evaluator = boxscore.Evaluator()
evaluator.update([image], [image])
assert evaluator.compute().map > 0.99 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
