"""The models that the FANG paper measures itself against, on the same features."""
