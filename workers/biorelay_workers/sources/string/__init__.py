"""STRING, through its JSON API."""
