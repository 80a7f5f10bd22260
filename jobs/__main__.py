"""`python -m sprouts.jobs` is the `sprouts` command."""

from sprouts.jobs.cli import main

main()
