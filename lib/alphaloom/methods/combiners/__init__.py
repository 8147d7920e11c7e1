"""Methods that combine hundreds of formulas."""
