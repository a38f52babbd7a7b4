"""What every other part needs: errors, safe writing, the cache, compiling and random streams."""
