-- The frames of the stacks that allocated, with inlined calls as frames of their own.
local collections = require("luacpi.collections")
local text = require("luacpi.text")

local heap_frames = {}

local matches = text.matches

-- What the C and C++ libraries allocate once, for themselves, and leave to the end of the process.
local KEEPERS = collections.set([[
  _IO_file_doallocate _IO_doallocbuf _IO_wdoallocbuf _dl_allocate_tls _GLOBAL__sub_I_eh_alloc.cc
  _dl_non_dynamic_init _dl_init_static_paths dlerror setlocale tzset
  localtime localtime_r gmtime gmtime_r mktime strftime bindtextdomain textdomain dcgettext
  __dcgettext getpwnam getpwuid getpwnam_r getpwuid_r getgrnam getgrgid getgrnam_r getgrgid_r
  __nss_database_get __nss_lookup_function __gconv_load_conf __gconv_find_transform setenv
  __add_to_environ __dcigettext _nl_find_domain __tz_convert __tzfile_read __wcsmbs_load_conv
]])
local KEEPER_DEPTH = 8
local LOADER, RUNTIME = "^ld%-linux", { "^libc%.so", "^libc%-[%d.]+so", "^libstdc%+%+%.so" }
local LIBRARY_SOURCES = { "/include/c%+%+/", "^/rustc/", "^library/%a+/src/" }
local LIBRARY_NAMES = {
  "^[%w_ ]*%f[%w_]std::", "^__gnu_cxx::", "^operator new", "^<?alloc::", "^__rust_", "^__rdl_",
  "^_*strn?dup$", "^_*x[mcz]alloc$", "^_*xrealloc$", "^_*xstrn?dup$",
}

---@class luacpi.HeapFrames
---@field analysis luacpi.Analysis
---@field caller integer[]
---@field module integer[]
---@field address integer[]
---@field places table<integer, table<integer, luacpi.HeapFrame[]>> by module and address
local Frames = {}
Frames.__index = Frames

---@param analysis luacpi.Analysis
---@param module integer
---@param address integer
---@return luacpi.HeapFrame[] # innermost first
local function describe(analysis, module, address)
  local symbols, symbol = analysis.tables.symbols, analysis.symbols:find(module, address)
  symbol = symbol and (symbols:get(symbol, "whole") or symbol)
  local entry = symbol and symbols:get(symbol, "address") or address
  local owner = analysis.scope:row("module", analysis.modules.of[module])
  local frames, file, line, inlined = {}, analysis.lines:at(module, address)
  local function add(name, is_inlined)
    frames[#frames + 1] = {
      name = name or ("(%s)"):format(text.hex(entry)), module = owner, address = address,
      file = file, line = (line or 0) > 0 and line or nil, inlined = is_inlined,
      library = matches(name, LIBRARY_NAMES) or matches(file, LIBRARY_SOURCES),
    }
  end
  for _, inline in ipairs(analysis.lines:inlines_from(inlined)) do
    add(inline.name, true)
    file, line = inline.call_file, inline.call_line
  end
  add(symbol and symbols:get(symbol, "name"), false)
  return frames
end

---@param row integer of `heap_frames`
---@return luacpi.HeapFrame[] # innermost first
function Frames:at(row)
  return self.places[self.module[row]][self.address[row]]
end

---@param row integer?
---@return luacpi.HeapFrame[] # innermost first
---@return boolean truncated
function Frames:stack(row)
  local frames, outermost = {}, nil
  while row do
    collections.extend(frames, self:at(row))
    outermost, row = row, self.caller[row]
  end
  return frames, not outermost or self.analysis.tables.heap_frames:get(outermost, "truncated")
end

---The innermost frame that is no mere way to an allocator, as those of std::vector and strdup are.
---@param innermost integer?
---@return luacpi.HeapFrame?
function Frames:origin(innermost)
  local row = innermost
  while row do
    for _, frame in ipairs(self:at(row)) do
      if not frame.library then
        return frame
      end
    end
    row = self.caller[row]
  end
  return innermost and self:at(innermost)[1]
end

---Whether the stack is of a runtime library allocating for itself.
---@param row integer?
---@return boolean
function Frames:is_runtimes_own(row)
  local in_runtime = true
  for _ = 1, KEEPER_DEPTH do
    local frames = row and self:at(row)
    if not frames then
      break
    end
    local frame = frames[#frames]
    local in_loader = frame.module.name:find(LOADER) ~= nil
    if KEEPERS[frame.name] or in_loader and in_runtime then
      return true
    end
    in_runtime, row = in_runtime and matches(frame.module.name, RUNTIME), self.caller[row]
  end
  return false
end

---@param analysis luacpi.Analysis
---@return luacpi.HeapFrames
function heap_frames.build(analysis)
  local view = analysis.tables.heap_frames
  local self = { analysis = analysis, caller = view:column("caller") }
  self.module, self.address = view:column("module"), view:column("address")
  self.places = collections.memo(function(module)
    return collections.memo(function(address) return describe(analysis, module, address) end)
  end)
  return setmetatable(self, Frames)
end

return heap_frames
