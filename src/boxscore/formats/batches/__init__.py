"""Lists with one dict an image, as a training loop holds them."""
