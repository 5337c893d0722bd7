"""From times to jobs: `timing` and `reading` understand times, `book` keeps schedules, and `ticker` runs them."""
