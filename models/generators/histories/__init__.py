"""Who and when in a business table, where an event's time follows from its source's own past.

docs/tables.md describes the method.
"""
