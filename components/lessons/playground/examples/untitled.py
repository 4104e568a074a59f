# Write your program here, or paste one from a tutorial.
