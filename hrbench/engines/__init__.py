"""What generates: a request goes in and a generation comes out."""
