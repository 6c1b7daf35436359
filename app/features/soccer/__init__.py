"""Opening matches, marking actions and captioning them."""
