-- Names and numbers as text that is safe and tidy on a terminal.
local native = require("luacpi.native")
local session = require("luacpi.session")

local text = {}

local FEWEST_SAMPLES = 4

local PLAIN_HEIGHT = 32
local EISDIR = 21
local PLAIN_WIDTH = 100 -- where no terminal says otherwise
local STYLES = { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, blue = 34, cyan = 36 }

-- Ranges of code points.
local CONTROLS = { 0, 0x1f, 0x7f, 0x9f, 0x200e, 0x200f, 0x2028, 0x202e, 0x2066, 0x2069 }
local COMBINING = { 0x300, 0x36f, 0x1ab0, 0x1aff, 0x200b, 0x200d, 0x20d0, 0x20ff, 0xfe00, 0xfe0f }
local WIDE = {
  0x1100, 0x115f, 0x2e80, 0xa4cf, 0xac00, 0xd7a3, 0xf900, 0xfaff, 0xfe30, 0xfe6f,
  0xff00, 0xff60, 0xffe0, 0xffe6, 0x1f300, 0x1faff, 0x20000, 0x3fffd,
}

---@param ranges integer[]
---@param code integer
---@return boolean
local function within(ranges, code)
  for index = 1, #ranges, 2 do
    if code >= ranges[index] and code <= ranges[index + 1] then
      return true
    end
  end
  return false
end

---@param byte string
---@return string
local function escape_byte(byte)
  return ("\\x%02x"):format(byte:byte())
end

---@param character string one byte and the continuation bytes after it
---@return string?
local function escape_character(character)
  if utf8.len(character) ~= 1 or within(CONTROLS, utf8.codepoint(character)) then
    return (character:gsub(".", escape_byte))
  end
end

---Writes control characters, and bytes that are not UTF-8, as `\xNN`.
---@param value string
---@return string
function text.escape(value)
  return (value:gsub("[^ -~][\x80-\xbf]*", escape_character))
end

---@param sequence string
---@return string?
local function escape_invalid(sequence)
  return not utf8.len(sequence) and (sequence:gsub(".", escape_byte)) or nil
end

---Writes only the bytes that are not UTF-8 as `\xNN`, for formats that can quote the rest.
---@param value string
---@return string
function text.repair(value)
  return utf8.len(value) and value or (value:gsub("[\x80-\xff][\x80-\xbf]*", escape_invalid))
end

---The contents of a file as an editor saved it, in UTF-8 with LF line ends and no byte-order mark.
---@param bytes string
---@return string
function text.decode(bytes)
  local mark = bytes:sub(1, 2)
  bytes = (mark == "\xff\xfe" or mark == "\xfe\xff") and native.from_utf16(bytes) or bytes
  bytes = bytes:find("^\u{feff}") and bytes:sub(#"\u{feff}" + 1) or bytes
  return bytes:find("\r", 1, true) and bytes:gsub("\r\r?\n", "\n"):gsub("\r", "\n") or bytes
end

---@param word string
---@return string # quoted, if a shell would need that
function text.shell_word(word)
  return word:find("^[%w%%+,./:=@_\x80-\xff-]+$") and word
    or "'" .. word:gsub("'", [['\'']]) .. "'"
end

---Reads and decodes a whole file.
---@param path string which may be a pipe, and so is read only once
---@param largest_mib integer
---@param what string "a script"
---@return string? contents
---@return string? problem
function text.read(path, largest_mib, what)
  local file <close>, problem = io.open(path, "rb")
  if not file then
    return nil, "cannot open " .. problem
  end
  local bytes, cause, code = file:read(largest_mib << 20)
  if code == EISDIR then
    return nil, ("%s is a folder, not %s"):format(path, what)
  elseif cause or file:read(0) then
    cause = cause or ("%s may have at most %d MiB"):format(what, largest_mib)
    return nil, ("cannot read %s: %s"):format(path, cause)
  end
  return text.decode(bytes or "")
end

---@param value string escaped text
---@return integer # terminal columns
function text.width(value)
  if not value:find("[\x80-\xff]") then
    return #value
  end
  local width = 0
  for _, code in utf8.codes(value) do
    width = width + (within(COMBINING, code) and 0 or within(WIDE, code) and 2 or 1)
  end
  return width
end

---Shortens text to a width, with an ellipsis in place of its end or its start.
---@param value string escaped text
---@param width integer
---@param side? "end"|"start"
---@return string
function text.shorten(value, width, side)
  if text.width(value) <= width then
    return value
  end
  for kept = math.min(width - 1, utf8.len(value) --[[@as integer]]), 1, -1 do
    local short = side == "start" and "…" .. value:sub(utf8.offset(value, -kept))
      or value:sub(1, utf8.offset(value, kept + 1) - 1) .. "…"
    if text.width(short) <= width then
      return short
    end
  end
  return "…"
end

---Breaks text at spaces.
---@param value string escaped text
---@param width integer
---@return string[] lines
function text.wrap(value, width)
  local lines = {}
  for word in value:gmatch("[^ ]+") do
    local longer = lines[1] and lines[#lines] .. " " .. word
    if longer and text.width(longer) <= width then
      lines[#lines] = longer
    else
      lines[#lines + 1] = word
    end
  end
  return lines
end

---@return integer # the columns that a report may fill: the terminal's, or $COLUMNS, or 100
function text.page_width()
  local width = native.terminal_size(session.stream) or 0
  width = width > 0 and width or math.tointeger(tonumber(os.getenv("COLUMNS") or "")) or 0
  return width > 0 and width or PLAIN_WIDTH
end

---@return integer # the lines that fit on one screen: the terminal's less two for prompts, or 32
function text.page_height()
  local _, height = native.terminal_size(session.stream)
  return (height or 0) > 0 and height - 2 or PLAIN_HEIGHT
end

local coloured = setmetatable({}, {
  __index = function(known, stream)
    local refused = (os.getenv("NO_COLOR") or "") ~= "" or os.getenv("TERM") == "dumb"
    known[stream] = not refused and native.terminal_size(stream) ~= nil
    return known[stream]
  end,
})

---@alias luacpi.Style "bold"|"dim"|"red"|"green"|"yellow"|"blue"|"cyan"

---Adds colour if the report goes to a terminal and NO_COLOR is not set.
---@param value string
---@param style luacpi.Style?
---@return string
function text.paint(value, style)
  if not style or not coloured[session.stream] then
    return value
  end
  return ("\27[%dm%s\27[0m"):format(STYLES[style], value)
end

---@param number number?
---@return string? # "1,234,567"
function text.count(number)
  if not number then
    return nil
  end
  local digits = math.type(number) == "integer" and tostring(number) or ("%.0f"):format(number)
  return (digits:reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^(%-?),", "%1"))
end

---@param count integer
---@param noun string
---@return string # "1 run", "2 runs"
function text.counted(count, noun)
  return ("%s %s%s"):format(text.count(count), noun, count == 1 and "" or "s")
end

---@param number number?
---@return string? # with about three significant digits: "0.25", "12.5", "125"
function text.ratio(number)
  if not number then
    return nil
  end
  local size = math.abs(number)
  return size >= 99.95 and text.count(number) or (size >= 9.995 and "%.1f" or "%.2f"):format(number)
end

---Whether a CPI on so many samples is worth showing. With fewer, its margin is larger than itself.
---@param samples integer?
---@return boolean
function text.shows_cpi(samples)
  return (samples or 0) >= FEWEST_SAMPLES
end

---@param row { cpi: number?, samples: integer?, few_samples: boolean? }
---@return string? # marked if it is rough
function text.cpi(row)
  local figure = text.shows_cpi(row.samples) and text.ratio(row.cpi) or nil
  return figure and (row.few_samples and "~" or "") .. figure
end

---@param margin number? of error
---@return string? # like `ratio`, but never rounded down to zero
function text.margin(margin)
  return margin and text.ratio(math.max(margin, 0.01))
end

---@param number number?
---@return string? # "9,876", "12.3k", "1.23G"
function text.short(number)
  if not number or math.abs(number) < 10000 then
    return text.count(number)
  end
  local power = 0
  while math.abs(number) >= 999.5 and power < 6 do
    number, power = number / 1000, power + 1
  end
  return text.ratio(number) .. ("kMGTPE"):sub(power, power)
end

---For other programs to read. A fraction always has a point, which YAML 1.1 demands.
---@param number number
---@return string? # nil for infinity and NaN
function text.decimal(number)
  if math.type(number) == "integer" then
    return ("%d"):format(number)
  elseif number == 0 then
    return "0.0"
  elseif number - number == 0 then
    local digits = ("%.10g"):format(number)
    return digits:find(".", 1, true) and digits or (digits:gsub("%d+", "%0.0", 1))
  end
end

---@param share number? 0 to 1
---@return string? # "12.3%"
function text.percent(share)
  return share and ("%.1f%%"):format(100 * share)
end

---@param address integer?
---@return string? # "0x1010"
function text.hex(address)
  return address and ("0x%x"):format(address)
end

---@param ns number?
---@return string? # "1.25 s", "30.0 ms"
function text.duration(ns)
  return ns and (ns >= 1e9 and text.ratio(ns / 1e9) .. " s" or text.ratio(ns / 1e6) .. " ms")
end

---@param bytes number?
---@return string? # "512 B", "1.25 KiB"
function text.bytes(bytes)
  local power = 0
  while bytes and bytes >= 1024 and power < 6 do
    bytes, power = bytes / 1024, power + 1
  end
  return bytes and (power == 0 and text.count(bytes) .. " B"
    or ("%s %siB"):format(text.ratio(bytes), ("KMGTPE"):sub(power, power)))
end

---@param path string
---@return string # what follows the last slash
function text.file_name(path)
  return (path:gsub("^.*/", ""))
end

---@param value string?
---@param patterns string[]
---@return boolean # whether any of them is found in it
function text.matches(value, patterns)
  for _, pattern in ipairs(patterns) do
    if value and value:find(pattern) then
      return true
    end
  end
  return false
end

return text
