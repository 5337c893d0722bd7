"""The real connector in a made-up world, in virtual time.

`schedule` says what happens, `world` makes it happen, and `invariants` judges the `record` of it. A schedule holds
every choice, so one that fails can be shrunk, printed, and pasted into a test.
"""
