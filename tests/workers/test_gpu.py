import pytest
import torch

from tempoloom.models.errors import TempoloomError
from tempoloom.workers.gpu import choose_device


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_worker_that_is_told_to_use_a_gpu_tries_it_first(configure):
    configure(device="auto")
    with pytest.raises(TempoloomError, match=r"The GPU cuda cannot be used: .*(without CUDA|driver)"):
        choose_device(gpu=True)
    assert choose_device(gpu=False) == "cpu"
    configure(device="cpu")
    assert choose_device(gpu=None) == "cpu"
    with pytest.raises(TempoloomError, match="contradicts"):
        choose_device(gpu=True)
