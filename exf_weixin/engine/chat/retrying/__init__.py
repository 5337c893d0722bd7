"""What /retry and /skip need: the failures, their list, and the doubts about a bare word."""
