"""What a Golem is: wire decoding, typed events, state and its reducer. Pure."""
