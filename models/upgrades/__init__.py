"""Converts what released versions stored, so that all other code knows only the present forms.

There is one module for each kind of stored thing. Whatever loads such a thing imports its module, and this
file imports none, as the API process must not load what generators need.
"""
