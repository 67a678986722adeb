"""What people touch: REST routes, web pages, the command line and the client."""
