-- The lines at the head of a report: what ran, how it was measured, and what to beware of.
local captures = require("luacpi.captures")
local simulated = require("luacpi.simulated")
local text = require("luacpi.text")

local summary = {}

local counted = text.counted

local LABEL_WIDTH = 14
local REASONS_SHOWN = 3
local FEWEST_SAMPLES, ENOUGH_SAMPLES = 10, 100

local MORE_SAMPLES = "give it more work, or add --repeat N."
local SIDE_EFFECT_ADVICE = "For cycles, use --prepare CMD to reset the state before each run, "
  .. "--twice to run it again anyway, or --once to sample the counted run."

---Whether there are samples enough to say where time goes. If not, exact counts say more.
---@param profile luacpi.Profile
---@return boolean
function summary.is_timed(profile)
  return (profile.samples or 0) >= (profile.collectors.counts and FEWEST_SAMPLES or 1)
end

---@param label string
---@param value string
---@param style luacpi.Style?
local function print_entry(label, value, style)
  local width = math.max(text.page_width() - LABEL_WIDTH, LABEL_WIDTH)
  label = text.shorten(text.escape(label), LABEL_WIDTH - 1)
  for _, line in ipairs(text.wrap(text.escape(value), width)) do
    print(text.paint(label, style or "dim") .. (" "):rep(LABEL_WIDTH - text.width(label)) .. line)
    label = ""
  end
end

summary.print_entry = print_entry

---@param profile luacpi.Profile
local function print_instructions(profile)
  local runs = profile.counted_runs > 1 and " in " .. counted(profile.counted_runs, "run") or ""
  local line = "%s, counted exactly%s by the %s engine"
  print_entry("Instructions", line:format(text.count(profile.executed or 0), runs, profile.engine))
end

---@param profile luacpi.Profile
local function print_cycles(profile)
  local method = profile.cycles_estimated
      and ("estimated from CPU time at %.2f GHz"):format(profile.clock_hz / 1e9)
    or "counted by the hardware"
  print_entry("Cycles", ("%s, %s"):format(text.short(profile.cycles), method))
  if profile.cpi then
    local figures = ("%s ± %s"):format(text.ratio(profile.cpi), text.margin(profile.cpi_error))
    local line = "%s (IPC %s); below, ~ marks a CPI on few samples"
    print_entry("CPI", line:format(figures, text.ratio(profile.ipc) or "-"))
  end
  for _, name in ipairs(profile.event_names) do
    print_entry("Event", ("%s %s"):format(text.short(profile.events[name]), name))
  end
end

---@param profile luacpi.Profile
local function print_sampling(profile)
  local runs = profile.sampled_runs > 1 and " in " .. counted(profile.sampled_runs, "run") or ""
  local rate = profile.frequency and (" at %s Hz"):format(text.count(profile.frequency)) or ""
  local samples, lost = text.count(profile.samples), text.count(profile.lost_samples)
  local line = "%s%s by the %s sampler%s, %s lost"
  print_entry("Samples", line:format(samples, runs, profile.sampler, rate, lost))
  if profile.wall_ns and profile.user_ns and profile.system_ns then
    local user, kernel = text.duration(profile.user_ns), text.duration(profile.system_ns)
    line = "%s elapsed, %s user, %s kernel (not in the cycles)"
    print_entry("Time", line:format(text.duration(profile.wall_ns), user, kernel))
  end
end

---@alias luacpi.AddEntry fun(label: string, value: string, style: luacpi.Style?)

---The regions that the figures are narrowed to, and what the recording noted.
---@param profile luacpi.Profile
---@param add luacpi.AddEntry
---@return table<string, true> topics
function summary.notes(profile, add)
  for _, region in ipairs(profile:regions({ all = true })) do
    if region.narrows then
      local hint = region.passes == 0 and "; calls that were inlined are not seen" or nil
      add("Only inside", captures.title(region) .. (hint or ""), hint and "yellow")
    end
  end
  local topics = {}
  for _, note in ipairs(profile.notes) do
    add(note.topic:gsub("^%l", string.upper), note.text, "yellow")
    topics[note.topic] = true
  end
  return topics
end

---@param profile luacpi.Profile
---@param add luacpi.AddEntry
---@return boolean # whether a note says why samples or counts are missing
local function add_notes(profile, add)
  local topics = summary.notes(profile, add)
  if topics["side effect"] and not profile.collectors.samples then
    add("", SIDE_EFFECT_ADVICE)
  end
  local was_cut_short = topics["side effect"] or topics.interrupted or topics["one launch"]
  return was_cut_short or topics["no ptrace"] or topics["not sampled"] or false
end

---@param profile luacpi.Profile
---@param add luacpi.AddEntry
local function add_disagreements(profile, add)
  local reasons = profile.disagreements
  for index = 1, math.min(#reasons, REASONS_SHOWN) do
    add("CPI withheld", reasons[index], "yellow")
  end
  if #reasons > REASONS_SHOWN then
    add("", ("and %s"):format(counted(#reasons - REASONS_SHOWN, "more reason")))
  end
  if #reasons > 0 then
    add("", "Make both runs do the same work (--prepare CMD), or measure one with --once.")
  end
end

---@param profile luacpi.Profile
---@param add luacpi.AddEntry
---@param is_explained boolean
local function add_advice(profile, add, is_explained)
  local samples = profile.samples
  if not samples and not is_explained then
    add("No cycles", "Nothing was sampled. For CPI, record with --collect counts,samples.")
  elseif profile.executed == 0 then
    return
  elseif samples and not summary.is_timed(profile) then
    local verdict = ("The run was too short to sample (%s). "):format(counted(samples, "sample"))
    add("No cycles", verdict .. "For cycles, " .. MORE_SAMPLES, "yellow")
  elseif samples and samples < ENOUGH_SAMPLES then
    add("Few samples", "The run was short. For a firmer CPI, " .. MORE_SAMPLES, "yellow")
  end
  if not profile.collectors.counts and not is_explained then
    add("No counts", "Nothing was counted. For CPI, record with --collect counts,samples.")
  end
end

---Passes on what a reader should beware of. An empty label continues the entry before.
---@param profile luacpi.Profile
---@param add luacpi.AddEntry
function summary.notices(profile, add)
  local is_explained = add_notes(profile, add)
  add_disagreements(profile, add)
  add_advice(profile, add, is_explained)
  local ranks = profile:ranks()[1] and require("luacpi.rank_report").sentence(profile)
  if ranks then
    add("Ranks", ranks)
  end
  if profile.collectors.cache then
    add("Caches", simulated.sentence(profile))
  end
  if profile.filter then
    add("Filter", profile.filter)
  end
end

---The command, and its exit status unless that is 0.
---@param profile luacpi.Profile
function summary.print_heading(profile)
  print(text.paint(text.shorten(text.escape(profile.command), text.page_width()), "bold"))
  if (profile.exit_status or 0) ~= 0 then
    print_entry("Exit status", tostring(profile.exit_status), "red")
  end
end

---@param profile luacpi.Profile
function summary.print(profile)
  summary.print_heading(profile)
  if profile.collectors.counts then
    print_instructions(profile)
  end
  if summary.is_timed(profile) then
    print_cycles(profile)
    print_sampling(profile)
  end
  summary.notices(profile, print_entry)
end

return summary
