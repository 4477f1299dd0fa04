std = "lua54"
max_line_length = 100
exclude_files = { "build*/" }

-- Declarations for editors: their functions have parameters and no bodies.
files["lua/types"] = { unused = false, unused_args = false }
