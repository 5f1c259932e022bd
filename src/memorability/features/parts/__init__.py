"""The interchangeable parts of the handcrafted features: stems, mood and tags."""
