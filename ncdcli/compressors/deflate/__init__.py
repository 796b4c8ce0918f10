"""`gzip` and `deflate`: zlib itself, and kernels that find its exact sizes without writing."""
