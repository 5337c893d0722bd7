"""The local port on which other processes talk to the daemon and wait for its reply.

Any user of the computer can reach a loopback port, or listen on one that a dead daemon has left. So a caller needs a
ticket, and each side proves that it knows the ticket's secret before anything else is said. Then come lines of JSON.
"""
