local luacpi = require("luacpi")
local text = require("luacpi.text")

---@param name string
---@return string # without the semicolons that part frames
local function frame_name(name)
  return (text.escape(name):gsub(";", ":"))
end

---@param func luacpi.Function
---@return string # "gzip(0x1010)" for one that has no name
local function function_name(func)
  return frame_name(func.name:find("^%(0x") and func.module.name .. func.name or func.name)
end

---@param instruction luacpi.Instruction
---@param with_inlined boolean
---@return string
local function frames_of(instruction, with_inlined)
  local names = { function_name(instruction.func) }
  for _, inline in ipairs(with_inlined and instruction.inlines or {}) do
    table.insert(names, 2, frame_name(inline.name or "?") .. "_[i]")
  end
  return table.concat(names, ";")
end

---@param profile luacpi.Profile
---@param options { inlined: boolean, samples: boolean }
---@param add fun(stack: string, weight: integer)
local function fold_stacks(profile, options, add)
  local known = {}
  for _, stack in ipairs(profile:stacks()) do
    local names = { stack.truncated and "[truncated]" or nil }
    for _, frame in ipairs(stack.frames) do
      known[frame] = known[frame] or frames_of(frame, options.inlined)
      names[#names + 1] = known[frame]
    end
    add(table.concat(names, ";"), options.samples and stack.samples or stack.cycles)
  end
end

---@type luacpi.Script
return {
  about = "stacks.folded, for flame graphs",
  wants = { "counts", "samples" },
  options = {
    inlined = { default = false, help = "give inlined functions frames of their own" },
    samples = { default = false, help = "weigh stacks by samples, not cycles" },
  },
  report = function(profile, options)
    local file, path = luacpi.create("stacks.folded")
    luacpi.note("writing %s", path)
    local stacks, weights = {}, {}
    local function add(stack, weight)
      if weight > 0 then
        stacks[#stacks + 1] = not weights[stack] and stack or nil
        weights[stack] = (weights[stack] or 0) + weight
      end
    end
    if (profile.samples or 0) > 0 then
      fold_stacks(profile, options, add)
    else
      luacpi.note("no stack was sampled, so it has instructions executed by module and function")
      for _, func in ipairs(profile:functions()) do
        add(frame_name(func.module.name) .. ";" .. function_name(func), func.executed or 0)
      end
    end
    table.sort(stacks)
    for _, stack in ipairs(stacks) do
      file:write(stack, " ", weights[stack], "\n")
    end
  end,
}
