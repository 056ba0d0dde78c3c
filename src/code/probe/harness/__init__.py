"""The Python side of the probe. It runs under the user's interpreter, which may be as old as 3.8."""
