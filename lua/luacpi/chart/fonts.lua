-- The fonts that every PDF reader has: which characters they can show, and how wide those are.
local text = require("luacpi.text")

local fonts = {}

---@alias luacpi.Font "sans"|"bold"|"mono"

-- In thousandths of the size, from the space to the tilde.
local WIDTHS = {
  sans = {
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
  },
  bold = {
    278, 333, 474, 556, 556, 889, 722, 238, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 333, 333, 584, 584, 584, 611, 975, 722, 722, 722, 722, 667,
    611, 778, 722, 278, 556, 722, 611, 833, 722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667,
    667, 611, 333, 278, 333, 584, 556, 333, 556, 611, 556, 611, 556, 333, 611, 611, 278, 278, 556,
    278, 889, 611, 611, 611, 611, 389, 556, 333, 611, 556, 778, 556, 556, 500, 389, 280, 389, 584,
  },
}
local MONO_WIDTH, WIDEST = 600, 1000
local ELLIPSIS, SOFT_HYPHEN = 0x2026, 0xad

---@param character string
---@return string
local function encode_character(character)
  local code = utf8.codepoint(character)
  if code <= 0xff and code ~= SOFT_HYPHEN then
    return string.char(code)
  end
  return code == ELLIPSIS and "\x85" or ("\\u{%x}"):format(code)
end

---Gives text in the fonts' encoding, Windows-1252. A character beyond Latin-1 becomes `\u{3b1}`.
---@param value string
---@return string
function fonts.encode(value)
  if not value:find("[^ -~]") then
    return value
  end
  return (text.escape(value):gsub("[\xc2-\xf4][\x80-\xbf]*", encode_character))
end

---Exact for ASCII, and otherwise on the wide side.
---@param value string
---@param style luacpi.TextStyle
---@return number
function fonts.width(value, style)
  local bytes, widths, sum = fonts.encode(value), WIDTHS[style.font or "sans"], 0
  if not widths then
    return #bytes * MONO_WIDTH * style.size / 1000
  end
  for index = 1, #bytes do
    sum = sum + (widths[bytes:byte(index) - 31] or WIDEST)
  end
  return sum * style.size / 1000
end

return fonts
