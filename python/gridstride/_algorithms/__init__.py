"""The longer algorithms behind the public functions. They all run inside a fused call."""
