"""From a configuration to steps: which stages run, on what, and with which settings."""
