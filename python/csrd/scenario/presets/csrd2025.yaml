# The CSRD2025 dataset. Its values are the defaults of every key, which docs/config.md lists.
{}
