-- Threads and processes, matched across runs by their order of creation.
local collections = require("luacpi.collections")

local threads = {}

---@class luacpi.ProcessFacts
---@field path string?
---@field parent integer?
---@field threads integer[]

---@class luacpi.ThreadFacts
---@field process integer
---@field index integer
---@field name string?
---@field executed integer?

---@class luacpi.Threads
---@field processes luacpi.ProcessFacts[]
---@field all luacpi.ThreadFacts[]
---@field of integer[] the thread of each row of the `threads` table
---@field span_rows table<integer, integer[]> each thread's rows of `thread_spans`

---@param view luacpi.RawTable
---@return luacpi.ProcessFacts[]
---@return integer[] process_of_row
local function match_processes(view)
  local processes, of, created = {}, {}, {}
  for row, run, parent, path in view:rows("run", "parent", "path") do
    local id = (created[run] or 0) + 1
    created[run], of[row] = id, id
    processes[id] = processes[id] or { path = path, parent = of[parent], threads = {} }
  end
  return processes, of
end

---@param analysis luacpi.Analysis
---@return luacpi.Threads
function threads.build(analysis)
  local processes, process_of = match_processes(analysis.tables.processes)
  local all, of, created, span_rows = {}, {}, {}, {}
  for row, process, name, executed in analysis.tables.threads:rows("process", "name", "executed") do
    local index, siblings = (created[process] or 0) + 1, processes[process_of[process]].threads
    local id = siblings[index] or #all + 1
    local thread = all[id] or { process = process_of[process], index = index }
    created[process], siblings[index], all[id], of[row] = index, id, thread, id
    thread.name = thread.name or name
    thread.executed = executed and executed + (thread.executed or 0) or thread.executed
  end
  for row, thread in analysis.tables.thread_spans:rows("thread") do
    collections.append(span_rows, of[thread], row)
  end
  return { processes = processes, all = all, of = of, span_rows = span_rows }
end

return threads
