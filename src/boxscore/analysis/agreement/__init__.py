"""How far two sets of boxes agree, when neither need be ranked."""
