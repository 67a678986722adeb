"""What is measured. To add a property, write a module with a `measure` and name it in `table.py`."""
