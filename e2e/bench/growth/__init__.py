"""How Klamm's costs grow with partitions, connections and the size of its logs."""
