import polars as pl

import tempoloom
from tests.released import second
from tests.servers import until
from tests.service import Service


def test_a_generator_uploaded_with_a_key_is_sampled_with_bounds_checks_in_a_child_of_its_own(tmp_path):
    generator = tempoloom.load(second.TAGGEN)
    with Service(tmp_path, require_keys=True) as service:

        def checked():
            return [each for each in service.processes() if each.environ().get("NUMBA_BOUNDSCHECK") == "1"]

        service.http = service.client(service.add_key("guest"))
        job = service.create("/v1/networks", file=generator.dumps(), seed=1)
        [child] = until(checked, "a child with bounds checks")
        edges = service.download(service.finish(job), "edges")
        assert not child.is_running()
    assert pl.read_csv(edges).equals(generator.sample(seed=1).to_frame())
