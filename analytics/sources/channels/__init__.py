"""What is known about outlets, as one vector for each outlet and channel."""
