"""Small parts that every floor may use. None of them knows of agents, WeChat or the queue."""
