"""Labelled episodes, such as laundering schemes: found, lifted out of a log, and planted anew."""
