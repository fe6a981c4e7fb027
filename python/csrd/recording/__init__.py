"""SigMF recordings and the folders that hold them."""
