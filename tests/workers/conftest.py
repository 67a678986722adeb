from tests.settings import configure, spare_urls, store

__all__ = ["configure", "spare_urls", "store"]
