"""From a config to stored predictions and scores."""
