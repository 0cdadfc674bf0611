"""FANG (Nguyen, Sugiyama, Nakov and Kan, CIKM 2020): fake news detection from social context."""
