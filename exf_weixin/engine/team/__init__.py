"""The tools that agents get: files to the phone, teammates and schedules."""
