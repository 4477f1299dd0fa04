---@meta
-- Regions, and the passes through them.

---One pass. What was not measured is nil.
---@class luacpi.Capture
---@field thread luacpi.Thread? that made it
---@field abandoned boolean by an exception, a longjmp or the thread's end
---@field ns integer?
---@field executed integer?
---@field branches integer? jumps, calls and returns too
---@field allocations integer?
---@field allocated_bytes integer?
---@field frees integer?
---@field page_faults integer?
---@field events table<string, integer?> by the name given to -e
---@field scaled table<string, true?> the events that had a counter for only part of the pass

---@class luacpi.Statistics
---@field count integer of the captures that have the figure
---@field mean number
---@field median number
---@field minimum integer
---@field maximum integer
---@field deviation number? standard, of the sample; nil for a single capture
---@field scaled true? some of the counts were

---@class luacpi.CaptureChoice
---@field warmup? integer how many of each thread's first passes to leave out

---@class luacpi.Region
---@field kind "region"
---@field name string
---@field narrows boolean the rest of the profile has only what ran inside the regions
---@field all_threads boolean
---@field passes integer
---@field executed integer in all passes
---@field branches integer
---@field captures luacpi.Capture[]
---@field truncated boolean there were too many passes for each to have a capture
---@field paired boolean false if the runs made different passes, and so have captures of their own
---@field probe_ns integer? what was taken off each time
---@field too_short boolean for the breakpoints that timed it
---@field event_names string[]
---@field unavailable table<string, string?> why an event was not counted
local Region = {}

---Goes through the captures without keeping them.
---@param options luacpi.CaptureChoice?
---@return fun(): luacpi.Capture?
function Region:scan(options) end

---@param name string a number among a capture's fields, or an event
---@param options luacpi.CaptureChoice?
---@return luacpi.Statistics? # nil if no capture has it
function Region:statistics(name, options) end
