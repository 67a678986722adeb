"""Calls to a user's URL when a job ends, signed as Standard Webhooks describes."""
