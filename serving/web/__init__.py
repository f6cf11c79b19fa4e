"""The web group: pages fetched on request, kept in the durable store and searched as documents."""
