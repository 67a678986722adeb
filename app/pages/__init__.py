"""The web pages. They only show: every change is a call to the REST API, made by static/pages.js."""

from tempoloom.app.pages.routes import router

__all__ = ["router"]
