"""The kinds of agent, a package each: `kind` has its settings and abilities, `driver` what the engine calls."""
