"""The process that runs the engine with WeChat as its channel."""
