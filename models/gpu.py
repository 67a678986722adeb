"""The ways in which a GPU fails, told apart without importing torch."""

from tempoloom.models.errors import TempoloomError

_CUDA_LIBRARIES = ("CUDA error", "CUDA driver error", "CUBLAS_STATUS", "cuDNN error", "CUSPARSE_STATUS")
_OUT_OF_MEMORY = ("CUDA out of memory", "error: out of memory", "_STATUS_ALLOC_FAILED")


class GpuError(TempoloomError):
    """After one, every CUDA call of the process may fail. Another process may well succeed."""

    status = 503
    title = "The GPU failed"


class GpuOutOfMemory(GpuError):
    status = 413
    title = "Out of GPU memory"


def gpu_error(error: BaseException) -> GpuError | None:
    """What an exception of torch's says about the GPU, if anything."""
    if not isinstance(error, RuntimeError):
        return None
    if any(mark in str(error) for mark in _OUT_OF_MEMORY):
        return GpuOutOfMemory(
            "The work ran out of the GPU's memory. Use a smaller log, a GPU with more free memory, "
            "or TEMPOLOOM_DEVICE=cpu."
        )
    if any(mark in str(error) for mark in _CUDA_LIBRARIES):
        cause = str(error).partition("\n")[0][:200]
        return GpuError(f"The GPU failed: {cause}. Check it with nvidia-smi, or set TEMPOLOOM_DEVICE=cpu.")
    return None
