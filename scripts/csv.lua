-- The first columns of inst.csv and loop.csv are OptiWISE's.
local export = require("luacpi.export")
local csv = require("luacpi.csv")
local luacpi = require("luacpi")
local text = require("luacpi.text")

local INSTRUCTION = {
  { "path", "module.path" }, { "inst_addr_hex", "address", text.hex }, "samples",
  { "execution_count", "count" }, { "cpu_cycle", "cycles" }, { "CPI", "cpi" },
  { "disassembly", "text" }, { "func_name", "func.name" }, { "inlined_func", "inlined" },
  { "line", function(row) return row.file and row.file .. ":" .. row.line or "?:?" end },
  { "block", "block.address", text.hex },
  { "loop", "block.loop.address", text.hex },
  "category", "share", "cpi_error", "raw_samples", "cpi_withheld",
}
local BLOCK = {
  { "path", "module.path" }, { "address", "address", text.hex }, { "func_name", "func.name" },
  { "loop", "loop.address", text.hex },
  "length", "ending", "file", "line", "count",
}
local FUNCTION = {
  { "path", "module.path" }, { "address", "address", text.hex }, "name", "mangled", "size",
  "file", "line", "calls",
}
local LINE = { { "path", "module.path" }, "file", "line", { "func_name", "func.name" } }

---@param loop luacpi.Loop
---@return string?
local function tail_of(loop)
  local tails = loop:back_edges()
  return tails[1] and text.hex(tails[#tails].address)
end

---@param loop luacpi.Loop
---@return string
local function source_of(loop)
  return loop.file and ("%s:%d-%d"):format(loop.file, loop.first_line, loop.last_line) or "?:?"
end

---@param field string
---@return fun(loop: luacpi.Loop): any
local function own(field)
  return function(loop) return loop:without_children()[field] end
end

local LOOP = {
  { "file", "module.path" }, { "head_addr", "address", text.hex }, { "tail_addr", tail_of },
  "size", { "self_size", own("size") }, { "iters", "iterations" }, { "invocs", "invocations" },
  { "iter_per_invoc", "iterations_per_invocation" },
  { "samples", "total_samples" }, { "cycles", "total_cycles" }, { "insts", "total_executed" },
  { "cyc_per_iter", "cycles_per_iteration" }, { "inst_per_iter", "executed_per_iteration" },
  { "cover", "total_share" }, { "IPC", "total_ipc" },
  { "self_cyc_per_iter", own("cycles_per_iteration") },
  { "self_inst_per_iter", own("executed_per_iteration") },
  { "self_cover", own("total_share") }, { "self_IPC", own("total_ipc") },
  { "loop_func", "func.name" }, { "source", source_of },
  "depth", { "parent", "parent.address", text.hex },
  "executed", "cpi", "cpi_withheld",
}

---@type luacpi.Script
return {
  about = "Instructions, blocks, loops, functions and lines as CSV files",
  wants = { "counts", "totals", "samples" },
  report = function(profile)
    local costs, events = export.COSTS, export.events(profile)
    local function writer(name, ...)
      local file, path = luacpi.create(name)
      luacpi.note("writing %s", path)
      return csv.writer(file, ...)
    end
    writer("inst.csv", INSTRUCTION, events)(profile:scan("instructions"))
    writer("block.csv", BLOCK, costs, events)(profile:scan("blocks"))
    writer("loop.csv", LOOP, events)(profile:loops())
    writer("function.csv", FUNCTION, costs, export.TOTALS, events)(profile:functions())
    writer("line.csv", LINE, costs, events)(profile:lines())
  end,
}
