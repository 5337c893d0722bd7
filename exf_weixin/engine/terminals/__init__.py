"""Sessions that are open in the owner's terminals. The adapters in `desk` report to it."""
