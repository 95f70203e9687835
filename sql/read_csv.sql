-- Every cell as text, with nothing left to DuckDB's guessing: its defaults drop rows and retype values in silence.
read_csv(
    {path}, columns = {{{columns}}}, delim = {delimiter}, quote = {quote}, escape = {quote}, skip = {skip},
    auto_detect = false, header = false, comment = '', strict_mode = true, hive_partitioning = false,
    compression = 'none'{sizes}
)
