"""The reader of a private fit: it fixes a file's form first, and then reads each record by itself.

The form is public, and all of it is put into words for the statement. So two files with the same statement
give logs that differ only where their records do.
"""
