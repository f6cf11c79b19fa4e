"""Which files a repository has, and which of them changed."""
