"""Members that read text with a pretrained network."""
