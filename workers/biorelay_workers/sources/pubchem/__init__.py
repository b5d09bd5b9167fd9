"""PubChem, through PUG REST, PUG View, autocomplete and the Identifier Exchange."""
