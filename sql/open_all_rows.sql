-- A working copy of the tid-lists, with one more item that every row holds.
SELECT block, item, bits FROM {tidlists}
UNION ALL
SELECT block::INTEGER, {item}, ~bitstring('0', {width}) FROM range({blocks}) AS blocks(block)
ORDER BY block, item
