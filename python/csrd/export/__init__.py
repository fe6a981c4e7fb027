"""Converters from SigMF recordings to the formats that trainers read."""
