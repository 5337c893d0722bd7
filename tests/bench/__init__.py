"""The benchmark behind `scripts/bench`. references/performance.md has its method and figures."""
