"""An agent's directory: its files, its changes and its snapshots. Nothing that it configures is run."""
