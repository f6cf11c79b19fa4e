"""From affected symbols to the tests to run."""
