"""Our own check of a Golem's predictions: statistics, thresholds, and the questions that screens ask."""
