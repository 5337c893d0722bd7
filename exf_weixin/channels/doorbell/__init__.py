"""The second way to reach the owner, for when WeChat takes nothing: an Apprise URL."""
