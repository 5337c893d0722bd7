"""WeChat's iLink protocol and its limits."""
