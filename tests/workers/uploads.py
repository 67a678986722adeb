import tempfile
from contextlib import ExitStack, contextmanager

from starlette.datastructures import UploadFile

from tempoloom.workers.readers import readers


@contextmanager
def uploaded(**contents):
    """The file fields of a form, for a test that plays the API. Its readers end with the block."""
    with ExitStack() as stack:
        stack.callback(readers.cache_clear)
        stack.callback(readers().close)
        files = {name: stack.enter_context(tempfile.TemporaryFile()) for name in contents}
        for name, file in files.items():
            file.write(contents[name])
        yield {name: UploadFile(file, filename=f"{name}.csv") for name, file in files.items()}
