---@meta
-- The raw tables, whose columns docs/file-format.md lists. These are views, not copies.

---`#view` is the number of rows, and `view[id].name` is a cell. Rows count from 1, and a
---reference to another row is its id.
---@class luacpi.RawTable
---@field [integer] table<string, any>
local RawTable = {}

---Iterates over all rows: `for id, count, bytes in spans:rows("count", "bytes") do`.
---@param ... string columns
---@return fun(): integer, any, any, any, any, any, any
function RawTable:rows(...) end

---Cells of one row.
---@param id integer
---@param ... string columns
---@return any ...
function RawTable:get(id, ...) end

---A copy of one column, indexed by id. It has holes where cells are nil.
---@param name string
---@return any[]
function RawTable:column(name) end

---@return string[] names
function RawTable:columns() end

---@class luacpi.Tables
---@field arguments luacpi.RawTable
---@field runs luacpi.RawTable
---@field notes luacpi.RawTable
---@field processes luacpi.RawTable
---@field threads luacpi.RawTable
---@field modules luacpi.RawTable
---@field spans luacpi.RawTable
---@field thread_spans luacpi.RawTable
---@field edges luacpi.RawTable
---@field totals luacpi.RawTable
---@field regions luacpi.RawTable
---@field captures luacpi.RawTable
---@field counters luacpi.RawTable
---@field capture_events luacpi.RawTable
---@field events luacpi.RawTable
---@field frames luacpi.RawTable
---@field samples luacpi.RawTable
---@field heap_frames luacpi.RawTable
---@field heap_sites luacpi.RawTable
---@field heap_periods luacpi.RawTable
---@field watched luacpi.RawTable
---@field call_series luacpi.RawTable
---@field calls luacpi.RawTable
---@field features luacpi.RawTable
---@field symbols luacpi.RawTable
---@field inlines luacpi.RawTable
---@field lines luacpi.RawTable
---@field caches luacpi.RawTable
---@field misses luacpi.RawTable
