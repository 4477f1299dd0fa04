---@meta luacpi.native
-- What lua/native.c gives the library.
local native = { version = "" }

---@param ... string
---@return luacpi.Tables?
---@return string? problem
function native.load(...) end

---Returns nothing if no decoder knows the instruction.
---@param arch string
---@param bytes string
---@param address integer
---@return string? text
---@return string? category
---@return boolean? loads
---@return boolean? stores
---@return boolean? repeats
function native.disassemble(arch, bytes, address) end

---Whether a function of this demangled name is one that --function means by `pattern`.
---@param name string
---@param pattern string
---@return boolean
function native.function_is_named(name, pattern) end

---@param text string
---@return string # compressed in zlib's format, in base64
function native.pack(text) end

---Returns nothing unless the value is an integer, a string that needs no escape, or an array of
---such values that is not empty and nests no deeper than three levels.
---@param value any
---@return string? json
function native.plain_json(value) end

---Sorts ids in place by up to three arrays of integers that they index, where nil is 0, and then
---by the id itself, lowest first.
---@param ids integer[]
---@param direction "ascending"|"descending"
---@param ... table<integer, integer>
---@return integer[] ids
function native.sort(ids, direction, ...) end

---@param file file*
---@return integer? columns nil unless it is a terminal, and 0 if that does not know its size
---@return integer? rows
function native.terminal_size(file) end

---Like `io.open(path, "w")`, but closing the file raises an error if any write failed.
---@param path string
---@return file*?
---@return string? problem
function native.create(path) end

---@param path string
---@return integer? ns since 1970; nothing unless it is a regular file
---@return string? identity the same under every name of the file
function native.modified(path) end

---@class luacpi.WriterColumn
---@field before string written ahead of the cell
---@field field string? of the row; while its value stays the same, so does the cell
---@field get (fun(value: any): any)? is given that value unless it is nil, or else the row
---@field cells table<any, string> the text for each value
---@field absent string that for nil
---@field base (10|16)? integers are written so, without `cells`

---@param file file*
---@param columns luacpi.WriterColumn[]
---@param ending string written after each row
---@return fun(row: any) write
function native.row_writer(file, columns, ending) end

---@param pattern string as a shell takes it, with braces and `~`
---@return string[] paths sorted; those of folders end in a slash
function native.glob(pattern) end

---@param bytes string with a byte-order mark
---@return string? text in UTF-8; nothing if the bytes are not UTF-16
function native.from_utf16(bytes) end

---@param path string within the source tree: "scripts/report.lua"
---@return string? contents
function native.embedded(path) end

---@return string[]
function native.embedded_paths() end

return native
