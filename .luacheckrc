std = "lua54"
max_line_length = 100
exclude_files = { "build", ".tools", "tests/released/*/*" }
files["lua/types"] = { max_line_length = false }
