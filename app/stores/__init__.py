"""Where logs come from and networks go. Only the command and the library connect: never the service."""
