"""Refinement: exchanges of events that match the log's gaps and motifs."""
