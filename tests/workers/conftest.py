from tests.app.stores.conftest import _s3_server, bucket
from tests.settings import configure, spare_urls, store

__all__ = ["_s3_server", "bucket", "configure", "spare_urls", "store"]
