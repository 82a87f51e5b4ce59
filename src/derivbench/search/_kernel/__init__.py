"""The compiled loops behind `search`. README.md in this folder says how they fit."""
