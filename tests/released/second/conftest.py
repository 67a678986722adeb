from tests.settings import configure

__all__ = ["configure"]
