"""Facts of a whole repository to symbols, and the references between them."""
