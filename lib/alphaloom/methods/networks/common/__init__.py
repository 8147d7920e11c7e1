"""What the networks share: their inputs, backbones, training loop and saved form."""
