---@meta
-- The profile and its rows, as scripts see them. What was not measured is nil.

---What every method that lists rows accepts.
---@class luacpi.Listing
---@field limit? integer only the first so many, which can be much quicker
---@field all? boolean ignore --filter
---@field by? string what to rank by: "cycles" (the default), "executed", or a field of `cache`

---The costs of a row's own code. `pairs(row)` gives all its fields.
---@class luacpi.Costs
---@field kind "profile"|"module"|"function"|"loop"|"block"|"instruction"|"line"|"thread"|"process"
---@field executed integer? instructions; nil without `counts`, or if only the sampled run came here
---@field samples integer? after skid correction, over all sampled runs; nil without `samples`
---@field cycles integer? after skid correction, scaled to the counted work; nil without `samples`
---@field raw_samples integer? the samples that landed here, before skid correction
---@field raw_cycles integer? their cycles
---@field share number? 0 to 1 of all cycles
---@field cpi number? cycles per instruction; 0 with no sample; nil if `cpi_withheld`
---@field ipc number? instructions per cycle; nil with no sample
---@field cpi_error number? half the width of the 95% interval, in CPI
---@field few_samples boolean? whether there are fewer than 30, which leaves CPI rough
---@field cpi_withheld string? how the counted and the sampled run differed here, if they did
---@field events table<string, integer> the further events of `-e`, by name
---@field reads integer? of data; this and the rest are simulated, and nil without `cache`
---@field writes integer?
---@field l1d_misses integer?
---@field l1i_misses integer?
---@field l2_misses integer? of data and instructions; nil if there is no L2
---@field ll_misses integer? likewise, in the last level
---@field dtlb_misses integer? accesses that missed in every level of the data TLB
---@field branch_misses integer? mispredicted conditional branches, indirect jumps and calls

---A level that the `cache` collector simulated.
---@class luacpi.CacheLevel
---@field name "l1i"|"l1d"|"l2"|"ll"|"dtlb1"|"dtlb2"
---@field size integer the bytes that it covers
---@field lines integer or entries of a TLB; 0 for a level that was left out
---@field ways integer
---@field line_size integer bytes in a line, or in a page
---@field origin "option"|"machine"|"assumed"

---Costs with callees. Under recursion each instruction and sample counts once.
---@class luacpi.Totals
---@field total_executed integer? nil without `totals`, and within a thread or process
---@field total_samples integer?
---@field total_cycles integer?
---@field total_share number? 0 to 1 of all cycles
---@field total_cpi number?
---@field total_ipc number?

---Something that holds code. Each method gives a new array of the rows that pass --filter, the
---most expensive first: by cycles, then by instructions executed. The blocks and instructions of a
---function, loop, block or line come in address order instead.
---@class luacpi.Code: luacpi.Costs
local Code = {}

---@param listing? luacpi.Listing
---@return luacpi.Module[]
function Code:modules(listing) end

---@param listing? luacpi.Listing
---@return luacpi.Function[]
function Code:functions(listing) end

---Loops at every depth. Those of a loop are the ones nested in it.
---@param listing? luacpi.Listing
---@return luacpi.Loop[]
function Code:loops(listing) end

---@param listing? luacpi.Listing
---@return luacpi.Block[]
function Code:blocks(listing) end

---@param listing? luacpi.Listing
---@return luacpi.Instruction[]
function Code:instructions(listing) end

---The costs of these lines are only those within the row that lists them.
---@param listing? luacpi.Listing
---@return luacpi.Line[]
function Code:lines(listing) end

---The profile, a module, function, thread or process.
---@class luacpi.Scannable
local Scannable = {}

---Iterates over blocks or instructions, several times quicker than listing them, and in constant
---memory. They come in address order, the costliest function first. A row is valid only until the
---next step, and must not be changed.
---@param level "instructions"
---@param listing? { all: boolean } whether to ignore --filter
---@return fun(): luacpi.Instruction?
---@overload fun(self, level: "blocks", listing?: { all: boolean }): fun(): luacpi.Block?
function Scannable:scan(level, listing) end

---@class luacpi.Note
---@field topic string "side effect", "not counted", ...
---@field text string

---@class luacpi.Rank
---@field rank integer
---@field host string
---@field executed integer?
---@field cycles integer?
---@field cpi number?
---@field wall_ns integer? of its sampled run

---@class luacpi.Profile: luacpi.Code, luacpi.Scannable, luacpi.HeapOwner
---@field command string the command line, quoted for a shell
---@field arguments string[] its words
---@field arch "x86_64"|"aarch64"
---@field collectors table<string, true> those that were recorded: `profile.collectors.samples`
---@field engine string? nil without `counts`
---@field sampler string? nil without `samples`
---@field cycles_disturbed boolean? whether cycles come from a counted run (`--once`)
---@field cycles_estimated boolean? whether cycles are CPU time times `clock_hz`
---@field clock_hz integer? the measured clock rate, where cycles are estimated
---@field frequency integer? samples asked for per second
---@field lost_samples integer?
---@field event_names string[] the keys of each row's `events`
---@field exit_status integer? 128+N after signal N
---@field job_size integer? the number of ranks that the launcher started
---@field ranks fun(self): luacpi.Rank[] in order; none unless a launcher started every run
---@field counted_runs integer
---@field sampled_runs integer
---@field wall_ns integer? the mean of the sampled runs, which ran at full speed
---@field user_ns integer? likewise
---@field system_ns integer? likewise: time in the kernel, which no row's cycles include
---@field notes luacpi.Note[] what a reader should know about the recording
---@field disagreements string[] each reason for which some row's CPI is withheld
---@field caches luacpi.CacheLevel[]? nil without `cache`
---@field filter string? the expression of --filter
---@field tables luacpi.Tables the raw tables
---@field heap_timeline fun(self): luacpi.HeapPeriod[] up to 512 periods of equal length
---@field regions fun(self, listing?: luacpi.Listing): luacpi.Region[]
local Profile = {}

---@param listing? luacpi.Listing
---@return luacpi.Thread[]
function Profile:threads(listing) end

---@param listing? luacpi.Listing
---@return luacpi.Process[]
function Profile:processes(listing) end

---The distinct sampled call stacks. One passes --filter if its innermost function does.
---@param listing? luacpi.Listing
---@return luacpi.Stack[]
function Profile:stacks(listing) end

---The functions that --function named, with their calls. Empty without the `calls` collector.
---@return luacpi.Watched[]
function Profile:watched() end

---@alias luacpi.Metric
---| "executed" | "time" | "allocated_bytes" | "lock_wait" | "lock_hold"
---| "minor_faults" | "major_faults"

---@class luacpi.Watched
---@field name string demangled
---@field plain_name string without parameters and template arguments
---@field label string the shorter of those that is unique, or else `name` with its file
---@field pattern string the --function that names it
---@field module { name: string, path: string }? nil if no code has that name
---@field file string? that defines it
---@field debug_info "definition"|"declaration"|nil where its features come from
---@field inlined boolean whether the compiler put a copy into any caller
---@field unreadable string? the parameters that were optimised out
---@field similar string? for a name that was found nowhere, one that was
---@field count integer? all its calls, recorded or not
---@field abandoned integer? sampled calls that did not return, and are left out
---@field metrics table<luacpi.Metric, integer> those that were asked for, and their resolution
---@field feature_names string[] parameters first, and shallow fields before deep ones
---@field calls luacpi.SingleCall[] a uniform sample

---Costs include callees. A call that was not the same in every run is a row for each.
---@class luacpi.SingleCall
---@field func luacpi.Watched
---@field thread integer from 1, in order of creation
---@field number integer among its thread's calls of the function, from 1
---@field features luacpi.Features a script may add to them
---@field executed integer?
---@field time integer? in ns
---@field allocated_bytes integer?
---@field lock_wait integer? in ns
---@field lock_hold integer? in ns
---@field minor_faults integer?
---@field major_faults integer?

---@class luacpi.Module: luacpi.Code, luacpi.Scannable
---@field name string the file's name, or "[vdso]", or "[generated]"
---@field path string
---@field build_id string? hexadecimal
---@field modified integer? when its file was, in ns since 1970
---@field index integer from 1, in the order of the profile
---@field module luacpi.Module itself, so that one filter suits every kind of row

---@class luacpi.Function: luacpi.Code, luacpi.Totals, luacpi.Scannable
---@field name string demangled; "(0x1010)" where the binary has none
---@field mangled string? nil unless it differs from `name`
---@field module luacpi.Module
---@field func luacpi.Function itself, so that one filter suits every kind of row
---@field address integer of its entry: the ELF virtual address
---@field size integer bytes, without its cold parts
---@field version integer 0, or N for code that was the Nth replacement at its address
---@field stub boolean whether it is a PLT entry
---@field calls integer? tail calls included; nil without `counts`, and within a thread or process
---@field cycles_by_rank table<integer, integer>? by the number of each rank of a parallel job
---@field file string? of its entry
---@field line integer?
local Function = {}

---Who called it, the most expensive first. PLT stubs are seen through. --filter does not apply.
---@return luacpi.Call[]
function Function:callers() end

---What it called, likewise.
---@return luacpi.Call[]
function Function:callees() end

---All calls from one function to another. The totals are what ran beneath those calls.
---@class luacpi.Call: luacpi.Totals
---@field caller luacpi.Function
---@field callee luacpi.Function
---@field func luacpi.Function the caller in `callers()`, and the callee in `callees()`
---@field name string that of `func`
---@field module luacpi.Module that of `func`
---@field address integer that of `func`
---@field count integer? nil without `counts`, and within a thread or process
---@field calls integer? the same as `count`
---@field sites luacpi.Site[] in address order

---The calls from one instruction to one function.
---@class luacpi.Site: luacpi.Totals
---@field instruction luacpi.Instruction the call or jump
---@field address integer of that instruction
---@field count integer?
---@field tail boolean whether it is a jump
---@field via luacpi.Function? the PLT stub that it went through

---Its plain costs include its nested loops.
---@class luacpi.Loop: luacpi.Code, luacpi.Totals
---@field module luacpi.Module
---@field func luacpi.Function
---@field header luacpi.Block
---@field address integer of the header
---@field parent luacpi.Loop?
---@field depth integer 1 for an outermost loop
---@field irreducible boolean whether control also entered it elsewhere than at the header
---@field invocations integer? times entered from outside; nil within a thread or process
---@field iterations integer? header executions, less those of an inner loop on the same header
---@field iterations_per_invocation number?
---@field cycles_per_iteration number? callees included
---@field executed_per_iteration number? callees included
---@field size integer instructions in its code, nested loops included
---@field file string?
---@field line integer? the same as `first_line`
---@field first_line integer? in `file`; inlined code counts as the line that calls it
---@field last_line integer?
local Loop = {}

---The loops directly inside it. --filter does not apply.
---@return luacpi.Loop[]
function Loop:children() end

---The loop less its nested loops: their code and what they call are not in its costs.
---@return luacpi.Loop
function Loop:without_children() end

---The blocks that lead back to its header, in address order. --filter does not apply.
---@return luacpi.Block[]
function Loop:back_edges() end

---What it and its nested loops call.
---@return luacpi.Call[]
function Loop:callees() end

---@alias luacpi.Ending
---| "branch" # conditional
---| "jump"
---| "indirect jump"
---| "call"
---| "indirect call"
---| "return"
---| "system call"
---| "none" # it runs on into the next block

---A sampled address that was never counted is a block of one instruction, with a nil `count`.
---@class luacpi.Block: luacpi.Code
---@field module luacpi.Module
---@field func luacpi.Function
---@field loop luacpi.Loop? the innermost that holds it
---@field address integer
---@field size integer? bytes
---@field length integer instructions
---@field count integer? executions
---@field ending luacpi.Ending?
---@field file string? of its first instruction
---@field line integer?
local Block = {}

---Where control went next, the most frequent first. A call has its callees and its return site.
---@return luacpi.Edge[]
function Block:successors() end

---Where control came from, likewise.
---@return luacpi.Edge[]
function Block:predecessors() end

---The `text` and `size` of its instructions, several times faster than their rows give them. A
---block that was sampled and not counted has none.
---@param texts? string[] to append to
---@param sizes? integer[] likewise
---@return string[] texts
---@return integer[] sizes
function Block:disassembly(texts, sizes) end

---@alias luacpi.EdgeKind
---| "fallthrough" # to the next address
---| "branch" # a conditional branch, taken
---| "jump" # direct or indirect
---| "call"
---| "return" # from a call to the instruction after it

---@class luacpi.Edge
---@field kind luacpi.EdgeKind
---@field block luacpi.Block the other end
---@field address integer of that block
---@field count integer? nil within a thread or process

---@class luacpi.Instruction: luacpi.Code
---@field module luacpi.Module
---@field func luacpi.Function
---@field block luacpi.Block
---@field loop luacpi.Loop? the innermost that holds it
---@field address integer
---@field count integer? the same as `executed`
---@field bytes string? its encoding; nil if it was never counted, as are the next five
---@field size integer? bytes
---@field text string? AT&T syntax on x86-64; "(unknown)" if no decoder knows it
---@field category string? "integer", "vector", "branch", ...
---@field loads boolean?
---@field stores boolean?
---@field file string? nil without debug information
---@field line integer?
---@field inlined string? the name of the innermost inlined function that it belongs to
---@field inlines luacpi.Inline[] the inlined calls that it belongs to, innermost first

---@class luacpi.Inline
---@field name string?
---@field call_file string?
---@field call_line integer?

---Each module's code without debug information is one row whose `file` and `line` are nil.
---@class luacpi.Line: luacpi.Code
---@field module luacpi.Module
---@field func luacpi.Function the one that executed most of it
---@field file string?
---@field line integer?

---The rows that it lists have only its own costs. Their `share` is still of the whole profile.
---@class luacpi.Thread: luacpi.Code, luacpi.Scannable, luacpi.HeapOwner
---@field index integer from 1, in order of creation within its process
---@field name string?
---@field process luacpi.Process
local Thread = {}

---@param listing? luacpi.Listing
---@return luacpi.Stack[]
function Thread:stacks(listing) end

---The rows that it lists have only its own costs.
---@class luacpi.Process: luacpi.Code, luacpi.Scannable, luacpi.HeapOwner
---@field index integer from 1, in order of creation
---@field name string? the file name of `path`
---@field path string? of the last program that it executed
---@field parent luacpi.Process?
local Process = {}

---@param listing? luacpi.Listing
---@return luacpi.Thread[]
function Process:threads(listing) end

---@param listing? luacpi.Listing
---@return luacpi.Stack[]
function Process:stacks(listing) end

---@class luacpi.Stack
---@field frames luacpi.Instruction[] the calls, outermost first, then the sampled instruction
---@field func luacpi.Function of the sampled instruction
---@field module luacpi.Module
---@field truncated boolean whether unwinding stopped before the outermost function
---@field samples integer
---@field cycles integer
---@field share number
---@field events table<string, integer>
