"""The parts of `ranker`: its maps, classifiers, features and network."""
