"""Hardware in the loop: scenes sent and captured through gr-uhd."""
