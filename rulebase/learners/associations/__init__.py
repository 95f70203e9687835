"""Association rules: the miners, and the itemsets and rules that they share."""
