"""Claude Code's terminals. Hooks bring requests, and our plugin's module reports turns and takes words in."""
