"""What every other part may use: settings, errors, logs, tasks and the home folder."""
