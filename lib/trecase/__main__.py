"""`python -m trecase`."""

from trecase.cli import main

main()
