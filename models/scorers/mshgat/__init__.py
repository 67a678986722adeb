"""MS-HGAT (Sun et al., AAAI 2022): who joins a cascade next."""
