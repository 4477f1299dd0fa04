local bars = require("luacpi.chart.bars")
local chart = require("luacpi.chart")
local folders = require("luacpi.histogram.folders")
local hammerblade = require("luacpi.histogram.hammerblade")
local histogram = require("luacpi.histogram")
local luacpi = require("luacpi")
local plots = require("luacpi.histogram.plots")
local recorded = require("luacpi.histogram.recorded")
local session = require("luacpi.session")
local text = require("luacpi.text")

---@param options table<string, any>
---@return luacpi.AddressRange
local function range_of(options)
  local function address(name, default)
    local word = options[name]
    return not word and default or histogram.address(word)
      or luacpi.fail("--%s needs a hexadecimal address such as 0x1a4, not '%s'", name, word)
  end
  local range = { first = address("start", 0), last = address("end", ~0) }
  if math.ult(range.last, range.first) then
    luacpi.fail("--start %s is beyond --end %s", options.start, options["end"])
  end
  return range
end

---@param options table<string, any>
---@return string? # the options that choose code, in words
local function narrowing_of(options)
  local range, parts = range_of(options), {}
  for _, kind in ipairs({ "module", "function" }) do
    parts[#parts + 1] = options[kind][1] and kind .. " " .. table.concat(options[kind], ", ")
  end
  if options.start or options["end"] then
    local last = options["end"] and "to " .. text.hex(range.last) or "up"
    parts[#parts + 1] = ("the PCs from %s %s"):format(text.hex(range.first), last)
  end
  return parts[1] and table.concat(parts, "; ")
end

---Refuses a choice that leaves nothing to plot.
---@param selection luacpi.Selection
---@param options table<string, any>
---@return luacpi.Selection
local function checked(selection, options)
  local narrowing = narrowing_of(options)
  if selection.problem then
    luacpi.fail("%s", selection.problem)
  elseif narrowing and not selection.blocks[1] then
    luacpi.fail("nothing ran in %s; a plot without these options shows what did", narrowing)
  end
  return selection
end

---@param selection luacpi.Selection
---@param subject string
---@param folder string
---@param options table<string, any>
local function write(selection, subject, folder, options)
  local cold = options.all and 0 or options.cold
  local by_pc, by_block = plots.build(selection,
    { subject = subject, narrowed_to = narrowing_of(options), cold_percent = cold })
  for _, format in ipairs({ "pdf", options.svg and "svg" or nil }) do
    local paths = {}
    for index, plot in ipairs({ by_pc, by_block }) do
      local file, path = luacpi.create((index == 1 and "pc_hist." or "bb_hist.") .. format, folder)
      local canvas = chart.canvas(format, file, plot.title .. ": " .. subject)
      bars.draw(canvas, plot)
      canvas:finish()
      file:close()
      paths[index] = text.escape(path)
    end
    luacpi.note("wrote %s and %s", paths[1], paths[2])
  end
end

---@param inputs string[]
---@param options table<string, any>
---@return luacpi.Selection sum
---@return fun(index: integer): luacpi.Selection part
local function select_simulated(inputs, options)
  if options.module[1] or options["function"][1] then
    luacpi.fail("%s names no modules or functions; use --start and --end", hammerblade.FILE_NAME)
  end
  local tallies, range = {}, range_of(options)
  for index, input in ipairs(inputs) do
    tallies[index] = hammerblade.read(input)
  end
  local sum = hammerblade.sum(tallies)
  local series = hammerblade.series(sum) -- an operation has the same colour in every folder
  return hammerblade.select(sum, range, series), function(index)
    return hammerblade.select(tallies[index], range, series)
  end
end

---@param inputs string[]
---@param options table<string, any>
---@return luacpi.Selection sum
---@return fun(index: integer): luacpi.Selection part
local function select_recorded(inputs, options)
  local range = range_of(options)
  return recorded.select(luacpi.load(table.unpack(inputs)), range, options), function(index)
    return recorded.select(luacpi.load(inputs[index]), range, options)
  end
end

---Everything is read before anything is written.
---@param options table<string, any>
local function plot_folders(options)
  local found, inputs, paths = folders.find(options.pathpat), {}, {}
  for index, folder in ipairs(found) do
    inputs[index], paths[index] = folder.input, folder.path
  end
  local sum, part = (found[1].is_simulated and select_simulated or select_recorded)(inputs, options)
  local destination = session.default_output and "." or session.folder
  checked(sum, options)
  for index, folder in ipairs(found) do
    if folder.path ~= destination then
      write(#found > 1 and part(index) or sum, folder.input, folder.path, options)
    end
  end
  local subject = ("Sum of %d folders: %s"):format(#found, table.concat(paths, ", "))
  write(sum, #found > 1 and subject or inputs[1], destination, options)
end

---@type luacpi.Script
return {
  about = "pc_hist.pdf and bb_hist.pdf: cycles by instruction and by block",
  wants = function(options) return options.pathpat[1] and {} or { "counts", "samples" } end,
  options = {
    start = { value = "HEX", help = "the first address to plot" },
    ["end"] = { value = "HEX", help = "the last address to plot" },
    module = { many = true, value = "NAME", help = "a module, or a part of its name" },
    ["function"] = { many = true, value = "NAME", help = "a function, or a part of its name" },
    cold = { type = "number", value = "PERCENT", help = "fold blocks with less (default: 0.1)" },
    all = { default = false, help = "fold no cold code" },
    svg = { default = false, help = "write pc_hist.svg and bb_hist.svg too" },
    pathpat = { many = true, value = "GLOB", help = "plot each of these folders, and their sum" },
  },
  setup = function(options)
    range_of(options)
    if options.cold and not (options.cold >= 0 and options.cold <= 100) then
      luacpi.fail("--cold needs a percentage from 0 to 100, not %s", options.cold)
    end
    local here = session.default_input and folders.at(".")
    if here and here.is_simulated and not options.pathpat[1] then
      options.pathpat[1] = "."
    elseif options.pathpat[1] and session.default_input == false then
      luacpi.fail("-i and --pathpat both say what to plot; leave one out")
    end
  end,
  report = function(profile, options)
    if options.pathpat[1] then
      return plot_folders(options)
    end
    local selection = checked(recorded.select(profile, range_of(options), options), options)
    write(selection, profile.command, session.folder, options)
  end,
}
