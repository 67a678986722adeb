"""Every option, declared once. The library, the command line, the API and the pages all use these."""
