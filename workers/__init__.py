"""Jobs: tables, stored files, the queue, and the supervision of work."""
