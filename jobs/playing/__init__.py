"""Playing against the solver, or against another person: in a browser, or in the terminal."""
