import tempfile
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import patch

from starlette.datastructures import UploadFile

from tempoloom.workers import intake
from tempoloom.workers.readers import Readers

IN_PROCESS = SimpleNamespace(call=lambda request, files, *_: intake.handle(request, files))


@contextmanager
def uploaded(**contents):
    """The file fields of a form, for a test that plays the API. It reads them itself, to spare a process."""
    with ExitStack() as stack:
        stack.enter_context(patch.object(Readers, "borrow", return_value=nullcontext(IN_PROCESS)))
        files = {name: stack.enter_context(tempfile.TemporaryFile()) for name in contents}
        for name, file in files.items():
            file.write(contents[name])
        yield {name: UploadFile(file, filename=f"{name}.csv") for name, file in files.items()}
