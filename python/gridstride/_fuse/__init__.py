"""Runs code as one fused computation: a user's through `fuse`, and ours through `function`."""
