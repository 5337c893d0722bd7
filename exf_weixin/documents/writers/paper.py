"""An A4 page, in points."""

SHORT_SIDE, LONG_SIDE, MARGIN = 595, 842, 57
