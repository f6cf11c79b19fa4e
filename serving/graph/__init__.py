"""The `graph` group: questions that follow references further than one step."""
