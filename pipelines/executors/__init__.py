"""Where stages run: a local pool of guarded workers, or Ray with the same guard."""
