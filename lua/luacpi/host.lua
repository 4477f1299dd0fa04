-- The Lua half of lua/scripts.h. An error raised here is a finished message that ends luacpi.
local collections = require("luacpi.collections")
local options = require("luacpi.options")
local script = require("luacpi.script")
local session = require("luacpi.session")

local host = {}

-- As in `enum collector`.
local COLLECTOR_BITS =
  { counts = 1, totals = 2, samples = 4, cache = 8, heap = 16, regions = 32, calls = 64 }
local DEFAULT_NEEDS = { "counts", "totals", "samples" }

-- With a note on one of these topics, luacpi itself left a run out, and the note says why.
local EXCUSES = collections.set({ "side effect", "interrupted", "not sampled", "one launch" })
local LATER_RUNS = { samples = true, heap = true, calls = true }

---@type luacpi.LoadedScript[]
local scripts = {}

---@param ... any
local function print_to_report(...)
  local texts = table.pack(...)
  for index = 1, texts.n do
    texts[index] = tostring(texts[index])
  end
  session.stream:write(table.concat(texts, "\t") .. "\n")
  session.prints = session.prints + 1
end

---@param note fun(text: string)
function host.start(note)
  session.note = note
  rawset(_G, "print", print_to_report)
  io.output(session.stream) -- standard output may be the program's
end

---@param name string
function host.add(name)
  table.insert(scripts, script.load(name))
end

---@param word string
---@param following string?
---@return integer
function host.take_option(word, following)
  return scripts[1] and options.take(scripts[#scripts], word, following) or 0
end

---@param expression string
function host.set_filter(expression)
  session.filter = require("luacpi.filter").compile(expression)
end

---@param input boolean
---@param output boolean
function host.set_default_folders(input, output)
  session.default_input, session.default_output = input, output
end

---@param loaded luacpi.LoadedScript
---@param field "needs"|"wants"
---@return string[]
local function collectors_of(loaded, field)
  local definition = loaded.definition
  local names = definition[field] or (definition.needs or definition.wants) and {} or DEFAULT_NEEDS
  if type(names) == "function" then
    names = script.call(loaded, names, loaded.values)
  end
  if type(names) ~= "table" then
    error(("%s: `%s` must give a list of collectors"):format(loaded.name, field), 0)
  end
  for _, name in ipairs(names) do
    if not COLLECTOR_BITS[name] then
      local known = collections.keys(COLLECTOR_BITS)
      table.sort(known, function(one, other) return COLLECTOR_BITS[one] < COLLECTOR_BITS[other] end)
      local problem = "%s %s '%s', but the collectors are %s"
      error(problem:format(loaded.name, field, name, table.concat(known, ", ")), 0)
    end
  end
  return names
end

---@param loaded luacpi.LoadedScript
local function set_up(loaded)
  options.complete(loaded)
  if loaded.definition.setup and not loaded.is_set_up then
    loaded.is_set_up = true
    script.call(loaded, loaded.definition.setup, loaded.values)
  end
end

---@return string[]
function host.recording_options()
  local words = {}
  for _, loaded in ipairs(scripts) do
    if loaded.definition.recording then
      set_up(loaded)
      local own = script.call(loaded, loaded.definition.recording, loaded.values)
      for _, word in ipairs(type(own) == "table" and own or { false }) do
        if type(word) ~= "string" or not word:find("^%-%-%a") then
          error(loaded.name .. ': `recording` must give a list of options such as "--pin=0"', 0)
        end
        table.insert(words, word)
      end
    end
  end
  return words
end

---@return integer
function host.needs()
  local bits = 0
  for _, loaded in ipairs(scripts) do
    set_up(loaded)
    for _, field in ipairs({ "needs", "wants" }) do
      for _, name in ipairs(collectors_of(loaded, field)) do
        bits = bits | COLLECTOR_BITS[name]
      end
    end
  end
  return bits
end

---@param profile luacpi.Profile
---@return boolean
local function lacks_runs_for_a_reason(profile)
  for _, note in ipairs(profile.notes) do
    if EXCUSES[note.topic] then
      return true
    end
  end
  return false
end

---@param loaded luacpi.LoadedScript
---@param profile luacpi.Profile?
local function check_needs(loaded, profile)
  local needs, missing = collectors_of(loaded, "needs"), {}
  for _, name in ipairs(needs) do
    local excused = profile and LATER_RUNS[name] and lacks_runs_for_a_reason(profile)
    if not (profile and profile.collectors[name] or excused) then
      missing[#missing + 1] = name
    end
  end
  if #missing > 0 then
    local problem = "%s needs %s, which this profile lacks; "
      .. "record it with `luacpi record --collect %s -- PROGRAM`"
    error(problem:format(loaded.name, table.concat(missing, " and "), table.concat(needs, ",")), 0)
  end
end

---@param loaded luacpi.LoadedScript
---@param profile luacpi.Profile?
---@return any
local function run(loaded, profile)
  set_up(loaded)
  check_needs(loaded, profile)
  io.output(session.stream)
  session.created, session.prints = {}, 0
  local result = script.call(loaded, loaded.definition.report, profile, loaded.values)
  for _, file in ipairs(session.created) do
    if io.type(file) == "file" then
      local closed, problem = pcall(file.close, file)
      assert(closed, problem)
    end
  end
  return result
end

---@param stream file*
---@param folder string?
---@param tables luacpi.Tables?
---@return "passed"|"check failed"|"script failed"
function host.report(stream, folder, tables)
  session.stream, session.folder = stream, folder or "."
  local profile = tables and require("luacpi.rows.profile").new(tables, session.filter)
  local outcome = "passed"
  for _, loaded in ipairs(scripts) do
    local succeeded, result = pcall(run, loaded, profile)
    stream:flush()
    if not succeeded then
      io.stderr:write("luacpi: ", tostring(result), "\n")
      outcome = "script failed"
    elseif result == false and outcome == "passed" then
      outcome = "check failed"
    end
  end
  return outcome
end

---@return string
function host.list_built_in()
  session.note = function() end -- files in the current folder are beside the point
  local lines = {}
  for index, name in ipairs(script.built_in_names()) do
    lines[index] = ("%-15s %s\n"):format(name, script.load(name).definition.about or "")
  end
  return table.concat(lines)
end

---@param name string
---@return string
function host.help(name)
  local loaded = script.load(name)
  local about = loaded.definition.about
  local parts = { loaded.name, about and ": " .. about or "", "\n" }
  if #loaded.options > 0 then
    parts[#parts + 1] = "\nOptions, which follow the script's name:\n"
  end
  for _, option in ipairs(loaded.options) do
    parts[#parts + 1] = options.describe(option)
  end
  return table.concat(parts)
end

return host
