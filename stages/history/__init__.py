"""The commits that HEAD reaches, and the files that each of them changed."""
