"""One folder for each language: its queries, and the rules that the parser and the resolver ask of it."""
