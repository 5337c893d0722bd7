"""WeChat around the engine, and the life of the process that runs both."""
