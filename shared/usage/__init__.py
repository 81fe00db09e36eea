"""What paid calls may cost, and what the site has used."""
