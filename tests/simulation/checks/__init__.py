"""Holds the app to the model. The checks see answers, URLs, events and raw storage, and no more."""
