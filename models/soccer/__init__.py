"""The soccer paper's system: clip features, Model-FT and the captioner."""
