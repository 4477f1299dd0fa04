-- Damages luacpi.out/models.json in seeded ways, and checks the profile against each result.
local check = require("luacpi.model.check")
local model = require("luacpi.model")
local saved = require("luacpi.model.saved")

local random = math.random
local PIECES = {
  '"', "\\", "\\u", "\\ud800", "\0", "\xff", "%", "%s", "[", "]", "{", "}", ",", ":", "null",
  "true",
  "[]", "{}", '""', "0", "-1", "1e99", "-1e99", "1e-320", "9223372036854775807", " and ", " in {",
  "^", "^3", "*", "log(", "nil", '"n*n"', '"how"', '"log(n)*b^3"', '"n == nil"', '"how > 1"',
}

local function damage(source)
  local at, piece, way = random(#source), PIECES[random(#PIECES)], random(4)
  if way == 1 then
    return source:sub(1, at) .. piece .. source:sub(at + random(0, 3))
  elseif way == 2 then
    return source:sub(1, at) .. source:sub(at + random(200))
  end
  local first, last = source:find(way == 3 and ": [%d.e-]+" or ': "[^"]*"', at)
  return first and source:sub(1, first + 1) .. piece .. source:sub(last + 1) or source
end

return {
  needs = { "calls" },
  options = { rounds = { default = 600 } },
  report = function(profile, options)
    local file <close> = assert(io.open("luacpi.out/models.json"))
    local original, annotations = file:read("a"), model.annotate_all(profile:watched())
    local checked, refused = 0, 0
    for seed = 1, options.rounds do
      math.randomseed(seed)
      assert(io.open("damaged.json", "wb")):write(damage(original)):close()
      local succeeded, result = pcall(saved.read, "damaged.json")
      if succeeded then
        for index, expected in ipairs(result) do
          check.compare(expected, annotations[index], 0.05)
        end
        checked = checked + 1
      else
        assert(type(result) == "table" and result.message:find("^damaged.json:%d+: [^%c]+$"),
          ("seed %d: %s"):format(seed, result.message or result))
        refused = refused + 1
      end
    end
    print(("%d checked, %d refused"):format(checked, refused))
  end,
}
