"""Path loss and multipath profiles."""
