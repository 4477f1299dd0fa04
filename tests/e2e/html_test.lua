-- Writing index.html. What it does in a browser is tested in web/tests.
local t = require("harness")

local function count(text, part)
  return select(2, text:gsub(part, ""))
end

t.test("--gui adds the page to the default report, or to the scripts named", function()
  local _, report = t.ok("luacpi run --gui -- true")
  t.contains(report, "Functions")
  t.contains(t.read("luacpi.out/index.html"), 'id="overview"')
  local out, err = t.ok("luacpi report -o other mix --gui")
  t.lacks(out, "Functions")
  t.contains(err, "writing other/index.html")
end)

t.test("--gui does not overwrite a page that html.lua was asked for", function()
  local _, err = t.ok("luacpi run --gui html.lua --no-source -- true")
  t.equal(count(err, "writing luacpi.out/index.html"), 1)
end)

t.test("the same profile gives the same page, and no temporary file stays", function()
  t.ok("luacpi record -q -- true")
  t.ok("for name in one two; do luacpi report -o $name html --graphs 0; done") -- dot varies
  t.ok("cmp one/index.html two/index.html")
  t.ok([[mkdir bin; printf '#!/bin/sh\nreadlink /proc/self/fd/0 >input' >bin/dot; chmod +x bin/dot
    PATH=$PWD/bin:$PATH luacpi report html]])
  t.contains(t.read("input"), "(deleted)")
end)

t.test("a limit that is no count is refused before the program runs", function()
  for _, option in ipairs({ "--graphs -1", "--graphs 1.5", "--instructions -3" }) do
    local result = t.shell(("luacpi run html %s -- touch ran"):format(option))
    t.equal({ result.status, t.read("ran") }, { 125 }, option)
    t.contains(result.err, option:match("%S+") .. " takes a whole number")
  end
end)

t.test("random values survive JSON, deflate and base64", function()
  t.needs("python3")
  t.write("pack.lua", [==[
    local json, native = require("luacpi.json"), require("luacpi.native")
    local PIECES = { "a", " ", '"', "\\", "\n", "\0", "\x7f", "é", "<", "]" }
    local INTEGERS = { 0, -1, 7, 1234567890123, math.maxinteger, math.mininteger }
    -- A value, and how Python spells it.
    local function random(depth)
      local kind, items, spellings = math.random(depth < 6 and 5 or 3), {}, {}
      if kind == 1 then
        local number = INTEGERS[math.random(#INTEGERS)]
        return number, tostring(number)
      elseif kind == 2 then
        return 2.0, "2.0"
      end
      for index = 1, math.random(0, 3) do
        if kind == 3 then
          items[index] = PIECES[math.random(#PIECES)]
          spellings[index] = ("\\u%04x"):format(utf8.codepoint(items[index]))
        else
          items[index], spellings[index] = random(depth + 1)
        end
      end
      if kind == 3 then
        return table.concat(items), '"' .. table.concat(spellings) .. '"'
      end
      return items, "[" .. table.concat(spellings, ",") .. "]"
    end
    return { needs = {}, report = function()
      math.randomseed(6)
      for _ = 1, 2000 do
        local value, spelling = random(1)
        print(native.pack(json.encode(value)), spelling)
      end
    end }]==])
  t.write("check.py", [[
import ast, base64, json, sys, zlib
pairs = [line.split() for line in sys.stdin]
for packed, spelling in pairs:
    value = json.loads(zlib.decompress(base64.b64decode(packed, validate=True)))
    assert repr(value) == repr(ast.literal_eval(spelling)), spelling
print(len(pairs))
]])
  t.equal(t.ok("luacpi report ./pack.lua | python3 check.py"), "2000\n")
end)
