from tempoloom.models.inspection import Inspection, inspect, understand

__all__ = ["Inspection", "inspect", "understand"]
