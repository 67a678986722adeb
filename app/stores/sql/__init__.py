"""Databases, by way of SQLAlchemy."""
