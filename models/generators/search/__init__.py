"""The search that Weave and the surrogate share: named targets, their residuals, and a chain of swaps."""
