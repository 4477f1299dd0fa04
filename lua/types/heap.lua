---@meta
-- What the `heap` collector adds to the profile, its processes and its threads.

---Bytes are those that were asked for. A block counts for the thread that allocated it.
---@class luacpi.HeapFigures
---@field allocations integer a realloc is one allocation and one free
---@field allocated_bytes integer
---@field frees integer
---@field short_lived integer blocks freed by their thread before it allocated another
---@field peak_blocks integer held at the moment when the whole heap first reached its peak
---@field peak_bytes integer likewise
---@field leaked_blocks integer never freed, whether or not a pointer to them remained
---@field leaked_bytes integer
---@field kept_blocks integer never freed, but the C or C++ library's own, such as stdout's buffer
---@field kept_bytes integer

---@class luacpi.HeapListing
---@field limit? integer
---@field all? boolean ignore --filter
---@field by? string the one of luacpi.HeapFigures to rank by; "allocated_bytes" by default

---@class luacpi.HeapFrame
---@field name string of the function
---@field module luacpi.Module
---@field address integer within the call instruction
---@field file string?
---@field line integer?
---@field inlined boolean whether the function was inlined into the next frame's
---@field library boolean whether it is in the C++ or Rust library, strdup or xmalloc

---The other fields are those of `origin`.
---@class luacpi.Allocating: luacpi.HeapFigures
---@field origin luacpi.HeapFrame? the innermost frame that is not `library`
---@field name string?
---@field module luacpi.Module?
---@field address integer?
---@field file string?
---@field line integer?

---One call stack.
---@class luacpi.AllocationSite: luacpi.Allocating
---@field index integer the same for this stack in every listing
---@field frames luacpi.HeapFrame[] innermost first, from the allocator's caller
---@field truncated boolean whether outer frames are missing

---The stacks whose origins are one source line or, without debug information, one call.
---@class luacpi.AllocatingLine: luacpi.Allocating
---@field allocation_sites fun(self, listing?: luacpi.HeapListing): luacpi.AllocationSite[]

---@class luacpi.HeapPeriod
---@field end_ns integer since the start of the run, which the probes slowed a little
---@field bytes integer the most that was held
---@field allocations integer

---@class luacpi.HeapOwner
---@field heap luacpi.HeapFigures? nil without `heap`, or if no allocator was found
---@field allocation_sites fun(self, listing?: luacpi.HeapListing): luacpi.AllocationSite[]
---@field allocating_lines fun(self, listing?: luacpi.HeapListing): luacpi.AllocatingLine[]
